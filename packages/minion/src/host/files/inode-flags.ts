// The attributes of `lsattr` and `chattr`, such as `i` for immutable.
import type { Host } from '../host.ts';
import { runProgram } from '../program.ts';

/** Any other letter is left as it is: it cannot be changed, or Salt does not know it. */
const MANAGED = /[aAcCdDeijPsStTu]/g;

export async function readFlags(host: Host, path: string): Promise<string> {
  const [shown = ''] = (await runProgram(host, ['lsattr', '-d', '--', path])).split(' ', 1);
  return shown.match(MANAGED)?.join('') ?? '';
}

/** The arguments of `chattr` that lead from `old` to `wanted`. `e` is the file system's own, and stays. */
export function flagChanges(old: string, wanted: string): string[] {
  const added = wanted.split('').filter((letter) => !old.includes(letter));
  const removed = old.split('').filter((letter) => letter !== 'e' && !wanted.includes(letter));
  return [...added.map((letter) => `+${letter}`), ...removed.map((letter) => `-${letter}`)];
}

/** `path` must be absolute, as `chattr` has no `--`. */
export async function setFlags(host: Host, path: string, wanted: string): Promise<void> {
  const changes = flagChanges(await readFlags(host, path), wanted);
  if (changes.length > 0) await runProgram(host, ['chattr', ...changes, path]);
}
