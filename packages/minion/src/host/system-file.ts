import { readFileSync } from 'node:fs';
import { hasCode } from '@brine/common/errors/error.ts';

/** A file of /proc, /sys or /etc, trimmed. Undefined if it is missing or access is denied. */
export function readSystemFile(path: string): string | undefined {
  try {
    return readFileSync(path, 'utf8').trim();
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'EACCES', 'EPERM')) return undefined;
    throw error;
  }
}
