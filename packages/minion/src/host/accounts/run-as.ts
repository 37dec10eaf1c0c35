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
  // The markers separate the variables from whatever the user's profile prints.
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
 * Wraps a launch in `setpriv`, since Node cannot set supplementary groups. The user controls
 * variables such as `LD_PRELOAD`, so they are renamed `V0`, `V1`… while the process is root, and
 * `env` restores them afterwards. That also keeps their values out of the process list.
 */
export function asIdentity({ user, gid }: Identity, { argv, env }: Launch): Launch {
  if (!isRoot()) return { argv, env };
  const pairs = Object.entries(env).filter(([, value]) => value !== undefined);
  const inert = Object.fromEntries(pairs.map((pair, i) => [`V${i}`, pair.join('=')]));
  const restore = ['-i', '--', ...Object.keys(inert).map((name) => `\${${name}}`)].join(' ');
  const drop = [`--reuid=${user.uid}`, `--regid=${gid}`, '--init-groups'];
  return {
    // The `env` of uutils needs the text of `-S` attached to the flag.
    argv: [requireProgram('setpriv'), ...drop, '/usr/bin/env', `-S${restore}`, ...argv],
    env: inert,
  };
}
