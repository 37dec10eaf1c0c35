import { createHash, pbkdf2Sync, randomBytes } from 'node:crypto';
import { hexDigest, hmac } from '@brine/common/text/digest.ts';

export type Method = 'md5' | 'scram-sha-256';

const MD5 = /^md5[\da-f]{32}$/;
const SCRAM = /^SCRAM-SHA-256\$(\d+):([^$]+)\$[^:]+:.+$/;
const SCRAM_ROUNDS = 4096;

/** SASLprep (RFC 4013). Like PostgreSQL, it leaves a password with forbidden characters as is. */
function saslPrepared(password: string): string {
  const prepared = password
    .replace(/[\p{Zs}\u200b]/gu, ' ')
    .replace(/[\u00ad\u1806\u2060\ufeff]|\u034f|[\u180b-\u180d]|\u200c|\u200d|[\ufe00-\ufe0f]/g, '')
    .normalize('NFKC');
  // SASLprep forbids emoji, which were unassigned when its tables were made.
  return prepared === '' || /[\p{C}\u{1f000}-\u{1ffff}]/u.test(prepared) ? password : prepared;
}

function scram(password: string, salt: Buffer, rounds: number): string {
  const salted = pbkdf2Sync(saslPrepared(password), salt, rounds, 32, 'sha256');
  const stored = createHash('sha256')
    .update(hmac('sha256', salted, 'Client Key'))
    .digest('base64');
  const server = hmac('sha256', salted, 'Server Key').toString('base64');
  return `SCRAM-SHA-256$${rounds}:${salt.toString('base64')}$${stored}:${server}`;
}

export const methodOf = (hash: string): Method => (MD5.test(hash) ? 'md5' : 'scram-sha-256');

/**
 * What the server stores for a password, so that the password itself never reaches it or its log.
 * It equals `current` when that already is a hash of this password by this method.
 */
export function verifier(role: string, password: string, method: Method, current = ''): string {
  if (MD5.test(password) || SCRAM.test(password)) return password;
  if (method === 'md5') return `md5${hexDigest('md5', password + role)}`;
  const [, rounds, salt] = SCRAM.exec(current) ?? [];
  if (salt && scram(password, Buffer.from(salt, 'base64'), Number(rounds)) === current)
    return current;
  return scram(password, randomBytes(16), SCRAM_ROUNDS);
}
