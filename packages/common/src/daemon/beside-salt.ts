// What Brine reads of a Salt that runs on the same host.
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { withAnswers } from '../config/addresses.ts';
import { underRoot, type Loaded, type Role } from '../config/load.ts';
import { readConfig } from '../config/read.ts';
import type { SharedConfig } from '../config/shared.ts';
import { unlessCode, unlessInvalid } from '../errors/error.ts';
import { warnOnce, type Log } from '../log/log.ts';
import { equals } from '../values/compare.ts';
import { str } from '../values/repr.ts';
import { Dict, truthy, type Value } from '../values/value.ts';

type Own = Pick<Loaded<SharedConfig>, 'config' | 'raw'>;

/** Salt's files may be absent, damaged, another user's, or gone in mid-read. */
export function unlessUnreadable<T>(read: () => T): T | undefined {
  return unlessCode(['ENOENT', 'ENOTDIR', 'EISDIR', 'EACCES', 'ESRCH'], () => unlessInvalid(read));
}

/** The command line of a live Salt process, which Salt too recognises by the word "salt". */
export function saltCommandLine(pid: number): string | undefined {
  const line = unlessUnreadable(() => readFileSync(`/proc/${pid}/cmdline`, 'utf8'));
  return line?.includes('salt') ? line.replaceAll('\0', ' ') : undefined;
}

const standardFolder = ({ root_dir }: SharedConfig): string => underRoot(root_dir, '/etc/salt');

/** Salt's config. An `sdb://` address that Brine's own has too gets its value from `answers`, so that the two compare. */
function configIn(folder: string, role: Role, answers = new Dict()): Dict | undefined {
  const raw = unlessUnreadable(() => readConfig(join(folder, role), `${role}.d/*.conf`));
  const answer = (address: string): Value =>
    answers.has(address) ? (answers.get(address) ?? null) : address;
  for (const [key, value] of raw?.unresolved ?? []) raw?.data.set(key, withAnswers(value, answer));
  return raw?.data;
}

/** Where Salt may keep `key`, which is at `standard` unless its config in /etc/salt says otherwise. */
export function saltPaths(
  role: Role,
  config: SharedConfig,
  key: string,
  standard: string,
): string[] {
  const folder = standardFolder(config);
  const set = existsSync(folder) ? configIn(folder, role)?.get(key) : undefined;
  const paths = typeof set === 'string' ? [set, standard] : [standard];
  return paths.map((path) => underRoot(config.root_dir, path));
}

/** The config folder of Salt's daemon, if it is running. */
function folderInUse(role: Role, { config, raw }: Own): string | undefined {
  const shared = raw.data.get('pidfile');
  const standard = typeof shared === 'string' ? shared : `/var/run/salt-${role}.pid`;
  for (const file of saltPaths(role, config, 'pidfile', standard)) {
    const pid = Number(unlessUnreadable(() => readFileSync(file, 'latin1')));
    const line = saltCommandLine(pid);
    if (!line?.includes(`salt-${role}`)) continue;
    const environment = unlessUnreadable(() => readFileSync(`/proc/${pid}/environ`, 'utf8')) ?? '';
    const named =
      /.* (?:-c ?|--config-dir[= ])(\S+)/.exec(line)?.[1] ??
      /(?:^|\0)SALT_CONFIG_DIR=([^\0]+)/.exec(environment)?.[1];
    return unlessUnreadable(() =>
      realpathSync(resolve(`/proc/${pid}/cwd`, named ?? standardFolder(config))),
    );
  }
  return undefined;
}

/** Whether Salt's daemon is running with Brine's config folder, or with a config that `has` the same. */
function isShared(
  role: Role,
  own: Own,
  what: string,
  has: (config: Dict) => boolean,
  log: Log,
  whyInCopy?: string,
): boolean {
  const folder = folderInUse(role, own);
  if (folder === undefined) return false;
  const isOwnFolder = folder === unlessUnreadable(() => realpathSync(own.config.config_dir));
  if (!isOwnFolder && !has(configIn(folder, role, own.raw.answers) ?? new Dict())) return false;
  const why = (isOwnFolder ? undefined : whyInCopy) ?? `as it has the same in ${folder}`;
  warnOnce(log, `${what} is left to salt-${role} while it runs, ${why}`);
  return true;
}

/** Whether a running Salt would act on this `key` too. The first time that it would, the log says so. */
export function isLeftToSalt(
  role: Role,
  own: Own,
  key: 'startup_states' | 'reactor',
  log: Log,
): boolean {
  const value = own.raw.data.get(key) ?? null;
  const has = (config: Dict): boolean => truthy(value) && equals(value, config.get(key) ?? null);
  return isShared(role, own, key, has, log);
}

const entry = (all: Value | undefined, wanted: string): Value =>
  [...(all instanceof Dict ? all : [])].find(([key]) => str(key) === wanted)?.[1] ?? null;

/** Salt saves a copy of each scheduled job of its config, with keys of its own added. */
export function isCopyOfJob(copy: Value, job: Value): boolean {
  if (!(copy instanceof Dict && job instanceof Dict)) return equals(copy, job);
  return [...job].every(([key, value]) => equals(copy.get(key) ?? null, value));
}

/**
 * Like `isLeftToSalt`, for the job `name` of Brine's `schedule`. Salt's pillar cannot be seen from
 * here, so a job that is `fromPillar` is taken to be in it.
 */
export function isJobLeftToSalt(
  role: Role,
  own: Own,
  { schedule, name, fromPillar = false }: { schedule: Dict; name: string; fromPillar?: boolean },
  log: Log,
): boolean {
  function has(config: Dict): boolean {
    const salts = config.get('schedule');
    // Salt's `schedule.disable` and `disable_job` save these.
    if ([salts, entry(salts, name)].some((one) => entry(one, 'enabled') === false)) return false;
    return fromPillar || isCopyOfJob(entry(salts, name), entry(schedule, name));
  }
  const why =
    "as it comes from pillar. To have Brine run it, stop Salt or run 'salt-call schedule.disable'";
  const what = `the job ${name} of the schedule`;
  return isShared(role, own, what, has, log, fromPillar ? why : undefined);
}

/** Like `isJobLeftToSalt`, for the beacon `name`. */
export function isBeaconLeftToSalt(
  own: Own,
  { name, fromPillar }: { name: string; fromPillar: boolean },
  log: Log,
): boolean {
  function has(config: Dict): boolean {
    // Salt runs the beacons of its pillar whatever its config says.
    if (fromPillar) return true;
    const salts = config.get('beacons');
    const items = entry(salts, name);
    // Salt's `beacons.disable` and `disable_beacon` set these, and `beacons.save` saves them.
    if ([salts, items].flat().some((one) => entry(one, 'enabled') === false)) return false;
    const merged = (list: Value): Dict =>
      new Dict([list].flat().flatMap((item) => (item instanceof Dict ? [...item] : [])));
    const ours = entry(own.raw.data.get('beacons'), name);
    return items !== null && isCopyOfJob(merged(items), merged(ours));
  }
  const why = 'as it comes from pillar. To have Brine run it, stop Salt';
  return isShared('minion', own, `the beacon ${name}`, has, log, fromPillar ? why : undefined);
}
