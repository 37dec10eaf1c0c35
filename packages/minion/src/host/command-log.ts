import type { Log } from '@brine/common/log/log.ts';
import { redacted } from './network/web-address.ts';

/** The first word that sets no variable. A quote or `$(` in a variable's value hides where that ends. */
function programOf(line: string): string {
  const rest = line.trim().replace(/^(\w+=[^\s'"`(\\]*\s+)+/, '');
  return /^[\w./+-]+(?=[\s;|&]|$)/.exec(rest)?.[0] ?? 'a shell command';
}

/**
 * Runs `work`, and logs its start and end. `info` names only the program, since arguments may hold a
 * password. `debug` has the whole line, unless `isQuiet`.
 */
export async function withCommandLog<T>(
  log: Log,
  command: string | readonly string[],
  { isQuiet = false, statusOf }: { isQuiet?: boolean; statusOf: (result: T) => string },
  work: () => Promise<T>,
): Promise<T> {
  if (!log.verbose) return work();
  const line = [command].flat().join(' ');
  const program = programOf(line);
  log.verbose(`Executing command '${program}'`);
  if (!isQuiet) log.trace?.(`Its command line is: ${redacted(line)}`);
  const started = performance.now();
  const result = await work();
  const milliseconds = Math.round(performance.now() - started);
  log.verbose(`Command '${program}' ${statusOf(result)} after ${milliseconds} ms`);
  return result;
}
