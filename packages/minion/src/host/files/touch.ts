import { appendFileSync, utimesSync } from 'node:fs';
import { statusOf } from './status.ts';

/** Times are in seconds since 1970, and the present unless given. */
export function touchPath(path: string, atime?: number, mtime?: number): void {
  if (!statusOf(path)) appendFileSync(path, '');
  utimesSync(path, atime ?? new Date(), mtime ?? new Date());
}
