import { readFileSync } from 'node:fs';
import { hasCode } from '@brine/common/errors/error.ts';

/** A file of /proc, /sys or /etc, trimmed; undefined if this host lacks it or keeps it from us. */
export function readSystemFile(path: string): string | undefined {
  try {
    return readFileSync(path, 'utf8').trim();
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'EACCES', 'EPERM')) return undefined;
    throw error;
  }
}
