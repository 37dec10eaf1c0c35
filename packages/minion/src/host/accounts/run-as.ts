import { randomUUID } from 'node:crypto';
import { BrineError } from '@brine/common/errors/error.ts';
import { runProcess } from '@brine/common/process/run.ts';
import { requireProgram } from '@brine/common/process/which.ts';
import { currentUser, findGroup, findUser, type User } from './lookup.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

export interface Launch {
  readonly argv: readonly string[];
  readonly env: Environment;
}

export interface Identity {
  readonly user: User;
  readonly gid: number;
}

const isRoot = (): boolean => process.geteuid?.() === 0;

/** Who `runas` and `group` stand for. Undefined when neither is given. */
export async function findIdentity(runas?: string, group?: string): Promise<Identity | undefined> {
  if (!runas && !group) return undefined;
  const user = await (runas ? findUser(runas) : currentUser());
  if (!user) throw new BrineError(`User '${runas}' is not available`);
  const gid = group ? (await findGroup(group))?.gid : user.gid;
  if (gid === undefined) throw new BrineError(`Group '${group}' is not available`);
  if (!isRoot() && (user.uid !== process.geteuid?.() || (group && gid !== process.getegid?.()))) {
    throw new BrineError('only root can run a command as another user or group');
  }
  return { user, gid };
}

/** The variables that a login gives the user, from PAM and their profile. */
export async function loginEnvironment(
  user: User,
  shell: string,
  signal?: AbortSignal,
): Promise<Environment> {
  if (!isRoot()) return {};
  // A profile may print anything, before or after.
  const marker = randomUUID();
  const script = `echo ${marker}; /usr/bin/env -0; echo ${marker}`;
  const { stdout } = await runProcess(
    [requireProgram('su'), '-s', shell, '-c', script, '-l', '--', user.name],
    { signal: signal ?? new AbortController().signal },
  );
  const listing = stdout.toString().split(`${marker}\n`)[1] ?? '';
  const pairs = listing.matchAll(/([^=\0]+)=([^\0]*)\0/g);
  return Object.fromEntries(Array.from(pairs, ([, name = '', value]) => [name, value]));
}

/**
 * The same launch under another identity, with its supplementary groups, which Node cannot set.
 * The user has a say in the variables (`LD_PRELOAD`), so they pass the privileged step under inert
 * names, and `env` restores them afterwards. That also keeps their values out of the process list.
 */
export function asIdentity({ user, gid }: Identity, { argv, env }: Launch): Launch {
  if (!isRoot()) return { argv, env };
  const pairs = Object.entries(env).filter(([, value]) => value !== undefined);
  const inert = Object.fromEntries(pairs.map((pair, i) => [`V${i}`, pair.join('=')]));
  const restore = ['-i', '--', ...Object.keys(inert).map((name) => `\${${name}}`)].join(' ');
  const drop = [`--reuid=${user.uid}`, `--regid=${gid}`, '--init-groups'];
  return {
    // uutils' env takes the text of `-S` only in the same word.
    argv: [requireProgram('setpriv'), ...drop, '/usr/bin/env', `-S${restore}`, ...argv],
    env: inert,
  };
}
