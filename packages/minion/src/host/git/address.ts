import { unescape } from 'node:querystring';
import { BrineError } from '@brine/common/errors/error.ts';

export interface Login {
  readonly https_user?: string;
  readonly https_pass?: string;
}

/** Where a repository is. `url` holds no credentials, so it may be shown and passed to git. */
export interface Address {
  readonly url: string;
  readonly credentials?: { readonly user: string; readonly password: string };
}

export function withoutSecrets(text: string): string {
  return text.replace(/(https?:\/\/)[^/\s]*@/gi, '$1<redacted>@');
}

export function parseAddress(given: string, { https_user, https_pass = '' }: Login = {}): Address {
  const [, scheme = '', user, password = '', rest = ''] =
    /^(https?:\/\/)([^/:]*)(?::([^/]*))?@(.*)$/is.exec(given) ?? [];
  const url = user === undefined ? given : scheme + rest;
  if (https_user === undefined) {
    if (user === undefined) return { url };
    return { url, credentials: { user: unescape(user), password: unescape(password) } };
  }
  if (!/^https:/i.test(url)) throw new BrineError('Basic Auth only supported for HTTPS');
  return { url, credentials: { user: https_user, password: https_pass } };
}

/** Whether a remote's stored URL matches. Credentials in it would override the given ones. */
export function servesFor(stored: string | undefined, wanted: Address): boolean {
  if (stored === undefined) return false;
  const { url, credentials } = parseAddress(stored);
  return (
    url === wanted.url &&
    (!credentials || JSON.stringify(credentials) === JSON.stringify(wanted.credentials))
  );
}
