import { masked } from '@brine/common/log/secrets.ts';

/** The environment variable that replaces each option when its address holds a secret. */
const VARIABLES = new Map([
  ['--index-url', 'PIP_INDEX_URL'],
  ['-i', 'PIP_INDEX_URL'],
  ['--proxy', 'PIP_PROXY'],
]);
const FILE_OPTIONS =
  '--extra-index-url --find-links -f --editable -e --requirement -r --constraint -c'.split(' ');

const isSecret = (word: string): boolean =>
  /:\/\/[^/\s]+@/.test(word) || (word.includes('://') && masked(word) !== word);

export interface PrivateCall {
  readonly flags: string[];
  readonly packages: string[];
  readonly variables: Record<string, string>;
  /** For a requirements file. */
  readonly lines: string[];
}

/** Takes the addresses that hold credentials out of pip's arguments, which any user can read. */
export function withoutCredentials(
  flags: readonly string[],
  packages: readonly string[],
): PrivateCall {
  const call: PrivateCall = {
    flags: [],
    packages: packages.filter((word) => !isSecret(word)),
    variables: {},
    lines: packages.filter(isSecret),
  };
  for (const word of flags) {
    const [, attached, value = word] = /^(--[\w-]+)=(.*)/s.exec(word) ?? [];
    const option = attached ?? call.flags.at(-1) ?? '';
    const variable = VARIABLES.get(option);
    if (!isSecret(value) || !(variable ?? FILE_OPTIONS.includes(option))) {
      call.flags.push(word);
      continue;
    }
    if (!attached) call.flags.pop();
    if (variable) call.variables[variable] = value;
    else call.lines.push(`${option} ${value}`);
  }
  return call;
}
