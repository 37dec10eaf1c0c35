import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';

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

/** Where a program is, if it is installed. */
export function which(program: string): string | undefined {
  const places = program.includes('/') ? [program] : searchPath().map((dir) => join(dir, program));
  return places.find((place) => {
    const found = existsSync(place) ? statSync(place) : undefined;
    return found?.isFile() && (found.mode & 0o111) !== 0;
  });
}
