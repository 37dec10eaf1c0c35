import { posix } from 'node:path';

/** A name without `.`, `..` and doubled slashes. Most have none, and `normalize` is slow to find that. */
export function normalName(name: string): string {
  return /^$|^\.|\/[./]/.test(name) ? posix.normalize(name) : name;
}
