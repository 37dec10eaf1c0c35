import { randomBytes } from 'node:crypto';
import { BrineError } from '@brine/common/errors/error.ts';
import { runChecked } from '@brine/common/process/run.ts';
import { requireProgram } from '@brine/common/process/which.ts';
import { flagsFor } from '../flags.ts';
import { runProgram } from '../program.ts';
import { OUTSIDE_JOB, runAccountProgram } from './account-program.ts';
import { AccountDatabase } from './database.ts';

/** Each ageing argument of `user.present`, with its field in `shadow.info` and its `chage` flag. */
export const AGEING = [
  { argument: 'date', field: 'lstchg', flag: '-d' },
  { argument: 'mindays', field: 'min', flag: '-m' },
  { argument: 'maxdays', field: 'max', flag: '-M' },
  { argument: 'inactdays', field: 'inact', flag: '-I' },
  { argument: 'warndays', field: 'warn', flag: '-W' },
  { argument: 'expire', field: 'expire', flag: '-E' },
] as const;
export type Ageing = Partial<Record<(typeof AGEING)[number]['argument'], number>>;

export type Shadow = Record<(typeof AGEING)[number]['field'], number> & {
  readonly name: string;
  readonly passwd: string;
};

const HASH_METHODS = { md5: '1', sha256: '5', sha512: '6' } as const;

export const shadowDatabase = new AccountDatabase('shadow');

export async function findShadow(name: string): Promise<Shadow | undefined> {
  const row = await shadowDatabase.find(name);
  if (!row) return undefined;
  const count = (index: number): number => Number(row[index] || -1);
  const ageing = {
    lstchg: count(2),
    min: count(3),
    max: count(4),
    warn: count(5),
    inact: count(6),
  };
  return { name, passwd: row[1] ?? '', ...ageing, expire: count(7) };
}

export async function setAgeing(name: string, ageing: Ageing): Promise<void> {
  const flags = AGEING.flatMap(({ argument, flag }) => flagsFor({ [flag]: ageing[argument] }));
  if (flags.length > 0) await runAccountProgram('chage', flags, name);
}

/** The hash goes by standard input, since anyone can read a program's arguments. */
export async function setHash(name: string, hash: string): Promise<void> {
  if (hash === '') return runAccountProgram('passwd', ['-d'], name);
  if (/[:\n]/.test(hash))
    throw new BrineError('A password hash cannot hold a colon or a line break');
  await runProgram(OUTSIDE_JOB, ['chpasswd', '-e'], { stdin: `${name}:${hash}\n` });
}

export function setLocked(name: string, locked: boolean): Promise<void> {
  return runAccountProgram('passwd', [locked ? '-l' : '-u'], name);
}

/** The system's crypt(3), which Node lacks. Undefined for a setting that it does not know. */
async function crypt(password: string, setting: string): Promise<string | undefined> {
  const script =
    '($setting, $password) = split /\\0/, join("", <STDIN>); print crypt($password, $setting)';
  const hash = await runChecked([requireProgram('perl'), '-e', script], {
    stdin: `${setting}\0${password}`,
    env: {},
  });
  return hash.startsWith('$') ? hash : undefined;
}

export async function hashPassword(
  password: string,
  method: keyof typeof HASH_METHODS = 'sha512',
  salt = randomBytes(12).toString('base64').replaceAll('+', '.'),
): Promise<string> {
  const hash = await crypt(password, `$${HASH_METHODS[method]}$${salt}`);
  if (!hash) throw new BrineError(`This host cannot hash with ${method} and that salt`);
  return hash;
}

/** The user's current hash if it matches this password, and otherwise a new hash. */
export async function hashFor(name: string, password: string): Promise<string> {
  const current = (await findShadow(name))?.passwd.replace(/^!+/, '');
  return current && (await crypt(password, current)) === current ? current : hashPassword(password);
}
