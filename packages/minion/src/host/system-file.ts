import { readFileSync } from 'node:fs';
import { unlessCode } from '@brine/common/errors/error.ts';

/** A file of /proc, /sys or /etc, trimmed. Undefined if it is missing or private, or its driver has no answer. */
export function readSystemFile(path: string): string | undefined {
  return unlessCode(
    ['ENOENT', 'ENOTDIR', 'EACCES', 'EPERM', 'EINVAL', 'EIO', 'ENODEV', 'ENXIO'],
    () => readFileSync(path, 'utf8').trim(),
  );
}
