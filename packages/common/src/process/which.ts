import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { MissingProgram } from './run.ts';

const SYSTEM_FOLDERS = [
  '/usr/local/sbin',
  '/usr/local/bin',
  '/usr/sbin',
  '/usr/bin',
  '/sbin',
  '/bin',
];

/** `path`, followed by the system's folders that it lacks. Cron's `PATH` has no sbin. */
export function searchPath(path = process.env.PATH ?? ''): string[] {
  return [...new Set([...path.split(':').filter(Boolean), ...SYSTEM_FOLDERS])];
}

/** The executable file that a shell would run for `program`, with `folders` as its `PATH`. */
export function findProgram(program: string, folders: readonly string[]): string | undefined {
  const places = program.includes('/') ? [program] : folders.map((dir) => join(dir, program));
  return places.find((place) => {
    const found = existsSync(place) ? statSync(place) : undefined;
    return found?.isFile() && (found.mode & 0o111) !== 0;
  });
}

/** Where a program is, if it is installed. */
export function which(program: string): string | undefined {
  return findProgram(program, searchPath());
}

/** Where a program is. It is an error if it is not installed. */
export function requireProgram(program: string): string {
  const path = which(program);
  if (!path) throw new MissingProgram(`there is no program '${program}'`);
  return path;
}
