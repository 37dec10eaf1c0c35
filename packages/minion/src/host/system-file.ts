import { readFileSync } from 'node:fs';
import { unlessCode } from '@brine/common/errors/error.ts';

/** A file of /proc, /sys or /etc, trimmed. Undefined if it is missing or access is denied. */
export function readSystemFile(path: string): string | undefined {
  return unlessCode(['ENOENT', 'ENOTDIR', 'EACCES', 'EPERM'], () =>
    readFileSync(path, 'utf8').trim(),
  );
}
