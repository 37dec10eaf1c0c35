// The Unix user that the master runs as, and that owns its folders.
import { chmodSync, existsSync, lchownSync, lstatSync, mkdirSync } from 'node:fs';
import { realpathSync, statSync, writeFileSync } from 'node:fs';
import { userInfo, type UserInfo } from 'node:os';
import { basename, dirname } from 'node:path';
import { underRoot, type Loaded } from '@brine/common/config/load.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { placeInConfig } from '@brine/common/config/read.ts';
import { daemonLockPath } from '@brine/common/config/shared.ts';
import { BrineError, failingAs, unlessCode, unlessMissing } from '@brine/common/errors/error.ts';
import { SourceError } from '@brine/common/errors/source-error.ts';
import { isWithin } from '@brine/common/files/is-within.ts';
import { checkLinkOwners } from '@brine/common/files/link-owners.ts';
import { runChecked, runProcess } from '@brine/common/process/run.ts';
import { revocationsFolder } from './keys/revocation-log.ts';

type Account = UserInfo<string>;

const SYSTEM = { env: { PATH: '/usr/bin:/bin' } };
/** Brine runs on Linux alone, where `process` has all of these. */
const posix = process as Required<NodeJS.Process> & { initgroups(user: string, gid: number): void };

const isRoot = (): boolean => posix.geteuid() === 0;

const ownerOf = ({ data_dir }: MasterConfig): number | undefined =>
  statSync(data_dir, { throwIfNoEntry: false })?.uid;

/** Node looks up no user but the effective one. Only root may call this. */
function findAccount(user: string | number): Account | undefined {
  try {
    return unlessCode(['ERR_UNKNOWN_CREDENTIAL', 'ERR_SYSTEM_ERROR'], () => {
      posix.seteuid(user);
      return userInfo();
    });
  } finally {
    posix.seteuid(0);
  }
}

/** The master's folders, without those that lie within another. */
function foldersOf(config: MasterConfig): string[] {
  const { data_dir, pki_dir, cachedir, sock_dir } = config;
  const all = [...new Set([data_dir, revocationsFolder(config), pki_dir, cachedir, sock_dir])];
  return all.filter((path) => !all.some((other) => other !== path && isWithin(other, path)));
}

const real = (path: string): string => unlessMissing(() => realpathSync(path)) ?? path;

/** With `cachedir: /var/cache/brine`, the master's user would own code that the minion runs as root. */
function refuseSharedFolders(config: MasterConfig): void {
  const { config_dir, root_dir, file_roots, pillar_roots } = config;
  const others = [
    config_dir,
    __dirname,
    ...['lib', 'cache', 'run'].map((kind) => underRoot(root_dir, `/var/${kind}/brine/minion`)),
    ...[...file_roots.values(), ...pillar_roots.values()].flat(),
  ];
  // Trees may lie in the data folder, which no setting can move onto anything else.
  for (const folder of foldersOf(config).filter((path) => path !== config.data_dir)) {
    const held = others.find(
      (path) => isWithin(folder, path) || isWithin(real(folder), real(path)),
    );
    if (held)
      throw new BrineError(`${folder} holds ${held}, so give the master a folder of its own`);
  }
}

/** For root. Without a `user`, there is work to do only after one was removed. */
const needsHandOver = (config: MasterConfig): boolean =>
  (config.user ?? 'root') !== 'root' ||
  foldersOf(config).some((folder) => statSync(folder, { throwIfNoEntry: false })?.uid);

/** Throws if this process could not run as the config's `user`. */
export function checkUser(loaded: Loaded<MasterConfig>): Loaded<MasterConfig> {
  const { user, conf_file } = loaded.config;
  if (isRoot() && needsHandOver(loaded.config)) refuseSharedFolders(loaded.config);
  if (user === undefined) return loaded;
  const account = isRoot() ? findAccount(user) : userInfo();
  if (account && (isRoot() || account.username === user)) return loaded;
  const fault = isRoot() ? `there is no user '${user}'` : `only root can switch to '${user}'`;
  throw new SourceError(
    `user: ${fault}`,
    placeInConfig(loaded.raw, ['user']) ?? { file: conf_file },
  );
}

/** Makes `path`'s folder, and lets every user pass through a `brine` folder that both daemons share. */
function makeParent(path: string): void {
  const parent = dirname(path);
  checkLinkOwners(path);
  const umask = process.umask(0o022);
  try {
    mkdirSync(parent, { recursive: true });
  } finally {
    process.umask(umask);
  }
  const { mode } = statSync(parent);
  if (basename(parent) === 'brine' && !(mode & 0o001)) chmodSync(parent, mode | 0o011);
}

/** Gives the master's folders to `account`, with whatever root has put there, as by a restore. */
async function handOver(config: MasterConfig, { uid, gid }: Account): Promise<void> {
  for (const folder of foldersOf(config)) {
    makeParent(folder);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const path = realpathSync(folder);
    const stray = ['-ignore_readdir_race', '!', '-uid', `${uid}`, '-print', '-quit'];
    // Unlike a walk by path, chown cannot be led out of the folder by a link that is swapped in.
    if (await runChecked(['find', path, ...stray], SYSTEM))
      await runChecked(['chown', '-hR', `${uid}:${gid}`, path], SYSTEM);
  }
}

/** Gives a log or pid file to `account`, which may not write to its folder. If that fails, its writer says so. */
function handOverFile(path: string, { uid, gid }: Account): void {
  unlessCode(['EROFS', 'EACCES', 'EPERM', 'ENOSPC'], () => {
    makeParent(path);
    unlessCode(['EEXIST'], () => writeFileSync(path, '', { flag: 'wx', mode: 0o640 }));
    if (lstatSync(path).isFile()) lchownSync(path, uid, gid);
  });
}

function become({ username, uid, gid, homedir }: Account): void {
  if (uid === 0) return;
  failingAs(`cannot switch to the user '${username}'`, () => {
    posix.initgroups(username, gid);
    posix.setgid(gid);
    posix.setuid(uid);
  });
  Object.assign(process.env, { HOME: homedir, USER: username, LOGNAME: username });
}

async function isMasterRunning(config: MasterConfig): Promise<boolean> {
  const lock = daemonLockPath(config);
  return existsSync(lock) && (await runProcess(['flock', '-n', lock, 'true'], SYSTEM)).code === 1;
}

/**
 * For the daemon, when root starts it: has `user`, or else root, own the master's folders and `files`,
 * and becomes that user.
 */
export async function switchToConfiguredUser(
  config: MasterConfig,
  files: readonly string[] = [],
): Promise<void> {
  if (!isRoot() || !needsHandOver(config)) return;
  const account = findAccount(config.user ?? 0);
  if (!account) throw new BrineError(`there is no user '${config.user ?? 'root'}'`);
  if (await isMasterRunning(config))
    throw new BrineError(`another brine-master is running on ${config.data_dir}`);
  for (const file of files) handOverFile(file, account);
  await handOver(config, account);
  become(account);
}

/**
 * For a program that opens the store, when root starts it: a file that root made there would stop the
 * master. The folder's owner counts, and not `user`, which may have changed since the master started.
 */
export async function switchToStoreOwner(loaded: Loaded<MasterConfig>): Promise<void> {
  if (!isRoot()) return;
  const { config } = loaded;
  const owner = ownerOf(config);
  if (owner === undefined) return switchToConfiguredUser(checkUser(loaded).config);
  if (owner === 0) return;
  const { gid } = statSync(config.data_dir);
  const nameless = { username: String(owner), uid: owner, gid, homedir: '/', shell: null };
  become(findAccount(owner) ?? nameless);
}
