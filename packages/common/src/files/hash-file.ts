import { createHash } from 'node:crypto';
import { createReadStream, readFileSync, statSync } from 'node:fs';

const READ_AT_ONCE_BYTES = 2 ** 20;

/** A file's digest in hex. A large file is neither held in memory nor hashed in one go. */
export async function hashFile(path: string, algorithm = 'sha256'): Promise<string> {
  const hash = createHash(algorithm);
  if (statSync(path).size <= READ_AT_ONCE_BYTES) hash.update(readFileSync(path));
  else for await (const chunk of createReadStream(path)) hash.update(chunk as Buffer);
  return hash.digest('hex');
}
