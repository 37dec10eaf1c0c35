import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type * as z from 'zod';
import { BrineError, hasCode, messageOf } from '../errors/error.ts';
import { formatPlace, type Place } from '../errors/source-error.ts';
import { toValue } from '../values/convert.ts';
import { describeIssue } from '../values/schemas.ts';
import { Dict, isValue, type Value } from '../values/value.ts';
import { BadConfig, withAdvice, type ConfigFault, type Refusal } from './faults.ts';
import { judgeOtherKey } from './other-keys.ts';
import { placeInConfig, readConfig, type RawConfig } from './read.ts';
import type { Folders, sharedShape } from './shared.ts';

export type Role = 'master' | 'minion';

export interface Loaded<Config> {
  readonly config: Config;
  /** Every key, the user's own too, as templates and `config.get` see them. */
  readonly opts: Dict;
  readonly raw: RawConfig;
  readonly warnings: readonly string[];
  /** Empty unless it was loaded with `lenient`. */
  readonly refusals: readonly Refusal[];
}

export interface LoadOptions {
  /** Goes on without the settings that Brine lacks, so that `state.check` can list them with the rest. */
  readonly lenient?: boolean;
}

type Shape = typeof sharedShape & Readonly<Record<string, z.ZodType>>;
type Paths = Partial<Record<keyof Folders, string>> & { root_dir: string };

/** `path` under `root_dir`, unless it was written with that prefix. */
export function underRoot(root: string, path: string): string {
  const base = resolve(root);
  return resolve(path).startsWith(`${base}/`) && path.startsWith('/') ? path : join(base, path);
}

function foldersOf(role: Role, folder: string, given: Paths): Folders {
  // A config shared with Salt names Salt's folders. Brine keeps to one of its own inside them.
  const own = (path: string | undefined, standard: string): string => {
    const isOwn = path?.split('/').includes('brine');
    return underRoot(given.root_dir, path ? join(path, isOwn ? '' : 'brine') : standard);
  };
  return {
    config_dir: folder,
    conf_file: join(folder, role),
    pki_dir: own(given.pki_dir, `/var/lib/brine/${role}/pki`),
    cachedir: own(given.cachedir, `/var/cache/brine/${role}`),
    data_dir: own(undefined, `/var/lib/brine/${role}`),
    sock_dir: own(given.sock_dir, `/var/run/brine/${role}`),
    log_file: underRoot(
      given.root_dir,
      given.log_file?.replace('/log/salt/', '/log/brine/') ?? `/var/log/brine/${role}`,
    ),
    gpg_keydir: given.gpg_keydir ?? join(folder, 'gpgkeys'),
  };
}

/** Checks what the config files in `folder` say. */
export type ConfigCheck<Config> = (
  folder: string,
  raw: RawConfig,
  options?: LoadOptions,
) => Loaded<Config>;

/** Reads and checks a daemon's config, without the keys that hold an `sdb://` address. */
export function loadConfig<Config>(
  role: Role,
  configDir: string,
  check: ConfigCheck<Config>,
  options?: LoadOptions,
): Loaded<Config> {
  const folder = resolve(configDir);
  if (folder !== '/etc/brine' && !existsSync(folder)) {
    throw new BrineError(`the config folder ${folder} does not exist`);
  }
  try {
    return check(folder, readConfig(join(folder, role), `${role}.d/*.conf`), options);
  } catch (error) {
    if (!hasCode(error, 'EACCES')) throw error;
    throw new BrineError(`${messageOf(error)}\nRun this as root, or give another config with -c.`);
  }
}

export function checkConfig<S extends Shape>(
  role: Role,
  folder: string,
  shape: S,
  raw: RawConfig,
  { lenient = false }: LoadOptions = {},
): Loaded<z.output<z.ZodObject<S>> & Folders> {
  const placeOf = (path: Value[]): Place =>
    placeInConfig(raw, path) ?? { file: join(folder, role) };
  if (!raw.data.has('saltenv') && !raw.unresolved?.has('environment'))
    raw.data.set('saltenv', raw.data.get('environment') ?? null);

  const checked: Record<string, unknown> = {};
  const faults: ConfigFault[] = [];
  // A key without a value counts as not set.
  for (const [key, schema] of Object.entries<z.ZodType>(shape)) {
    const { data, error } = schema.safeParse(raw.data.get(key) ?? undefined);
    if (error) {
      const [issue] = error.issues;
      const place = placeOf([key, ...(issue?.path ?? []).filter((step) => isValue(step))]);
      const kind = issue?.code === 'custom' && issue.params?.unsupported ? 'refused' : 'invalid';
      faults.push({ key, kind, message: `${key}: ${describeIssue(error)}`, place });
    }
    const value = error ? schema.safeParse(undefined).data : data;
    if (value !== undefined) checked[key] = value;
  }

  const warnings = [...raw.warnings];
  for (const key of raw.data.keys()) {
    if (typeof key !== 'string' || Object.hasOwn(shape, key)) continue;
    const verdict = judgeOtherKey(role, key, raw.data, Object.keys(shape));
    if (!verdict) continue;
    const { kind, message } = verdict;
    if (kind === 'warning') warnings.push(`${formatPlace(placeOf([key]))}: ${message}`);
    else faults.push({ key, kind, message, place: placeOf([key]) });
  }
  const refusals = withAdvice(faults, checked.ignored_settings as string[]);
  if (faults.some(({ kind }) => !lenient || kind === 'invalid')) throw new BadConfig(refusals);

  const config = { ...checked, ...foldersOf(role, folder, checked as Paths) };
  const known = Object.entries(config).map(([key, value]) => [key, toValue(value)] as const);
  const opts = new Dict([...raw.data, ...known]);
  return { config: config as z.output<z.ZodObject<S>> & Folders, opts, raw, warnings, refusals };
}
