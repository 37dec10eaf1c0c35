import { createHash } from 'node:crypto';
import { readChunks } from './content.ts';

export interface Digest {
  /** Such as `sha256`. */
  readonly type: string;
  /** In lower-case hexadecimal. */
  readonly sum: string;
}

export function hashFile(path: string, type: string): string {
  const hash = createHash(type);
  for (const chunk of readChunks(path)) hash.update(chunk);
  return hash.digest('hex');
}

export function hasDigest(path: string, { type, sum }: Digest): boolean {
  return hashFile(path, type) === sum;
}
