import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { searchPath } from '@brine/common/process/which.ts';
import type { CommandOptions } from './command-options.ts';
import { runCommand, type CommandResult } from './command.ts';
import type { Host } from './host.ts';
import { oneLine } from './line-file.ts';

type Options = Pick<CommandOptions, 'stdin' | 'runas' | 'env'>;

export const absolutePath = oneLine.pipe(z.string().startsWith('/', 'expected an absolute path'));

/** Runs one of the system's programs, in English, wherever the system keeps it. */
export function tryProgram(
  host: Host,
  argv: readonly string[],
  options: Options = {},
): Promise<CommandResult> {
  const env = {
    PATH: searchPath(host.environment.PATH).join(':'),
    LC_ALL: 'C.UTF-8',
    ...options.env,
  };
  return runCommand(host, argv, { ...options, cwd: '/', env, stdin_raw_newlines: true });
}

/** What the program prints. If it fails, what it said is the error. */
export async function runProgram(
  host: Host,
  argv: readonly string[],
  options?: Options,
): Promise<string> {
  const { retcode, stdout, stderr } = await tryProgram(host, argv, options);
  if (retcode === 0) return stdout;
  throw new BrineError(stderr || stdout || `${argv[0]} failed with status ${retcode}`);
}

/** The words of each line that has any. */
export function rowsOf(text = ''): string[][] {
  return Array.from(text.matchAll(/\S.*/g), ([line]) => line.trimEnd().split(/\s+/));
}
