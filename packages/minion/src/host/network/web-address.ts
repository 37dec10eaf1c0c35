// Web addresses, and the passwords and tokens that they may hold.
import { keepSecrets } from '@brine/common/log/secrets.ts';

const CREDENTIAL = /^[^=]*(token|key|secret|sig|pass|pwd|auth|credential|jwt)[^=]*=./i;

export const isRemote = (address: string): boolean => /^https?:\/\//i.test(address);

/** An address, or a line that contains one, with its login and query redacted. */
export function redacted(text: string): string {
  // An address is often invalid because its password has a `/` or a `#`.
  const login =
    /^\w+:\/\//.test(text) && !URL.canParse(text) ? /(\w:\/\/).*@/s : /(\w:\/\/)[^/]*@/g;
  return text
    .replace(login, '$1<redacted>@')
    .replace(/(https?:\/\/[^\s?]*\?)\S+/gi, '$1<redacted>');
}

/** Registers an address's login and tokens as secrets, since results repeat a state's name. */
export function maskCredentials(address: string): void {
  const login = /^\w+:\/\/([^/]+@)/.exec(address)?.[1];
  const query = /\?([^#]*)/.exec(address)?.[1] ?? '';
  const tokens = query.split('&').filter((pair) => CREDENTIAL.test(pair));
  if (login || tokens.length > 0) keepSecrets(login ? [login, ...tokens] : tokens);
}
