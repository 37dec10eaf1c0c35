import * as z from 'zod';
import { LEVEL_NAMES, type LevelName } from '../log/levels.ts';
import { FORMATS } from '../output/format.ts';
import { MERGE_STRATEGIES } from '../values/merge.ts';
import { flag, list, mapping, numeric, oneOrMany, scalarText, whole } from '../values/schemas.ts';
import { Dict } from '../values/value.ts';

export const STATE_OUTPUTS = ['full', 'terse', 'mixed', 'changes', 'filter'].flatMap((mode) => [
  mode,
  `${mode}_id`,
]);

export const text = z.string('expected text');
export const port = whole.pipe(z.number().min(1, 'expected a port').max(65535, 'expected a port'));
export const positive = numeric.pipe(z.number().positive('expected a number above 0'));
export const count = whole.pipe(z.number().positive('expected a number above 0'));
export const optionalName = scalarText.nullable().default(null);
export const emptyMapping = mapping.default(() => new Dict());
const level = z.enum(Object.keys(LEVEL_NAMES) as [LevelName, ...LevelName[]]);

const roots = (folder: string): z.ZodDefault<z.ZodType<Map<string, string[]>>> =>
  z
    .map(scalarText, oneOrMany(text), 'expected environments, each with a list of folders')
    .default(() => new Map([['base', [folder]]]));

const moduleFilter = z
  .map(scalarText, oneOrMany(scalarText), 'expected kinds of module, each with a list of names')
  .optional();

/** The keys of both daemons. A masterless minion does a master's work, so it has most of them. */
export const sharedShape = {
  root_dir: text.default('/'),
  pki_dir: text.optional(),
  cachedir: text.optional(),
  sock_dir: text.optional(),
  log_file: text
    .refine((path) => !path.includes('://'), 'expected a path; for syslog, use the journal')
    .optional(),
  log_level: level.optional(),
  log_level_logfile: level.optional(),
  log_format: z.enum(['text', 'json']).default('text'),
  ipv6: flag.default(false),
  /** Settings of Salt's that the user has chosen to do without. */
  ignored_settings: oneOrMany(text).default([]),

  color: flag.default(true),
  output: z.enum(FORMATS).nullable().default(null),
  state_output: z.enum(STATE_OUTPUTS).default('full'),
  state_verbose: flag.default(true),
  state_output_diff: flag.default(false),
  state_output_profile: flag.default(true),

  file_roots: roots('/srv/salt'),
  file_ignore_glob: oneOrMany(text).default([]),
  file_ignore_regex: oneOrMany(text).default([]),
  hash_type: z.enum(['md5', 'sha1', 'sha224', 'sha256', 'sha384', 'sha512']).default('sha256'),
  nodegroups: emptyMapping,

  renderer: text.default('jinja|yaml'),
  jinja_env: emptyMapping,
  jinja_sls_env: emptyMapping,
  jinja_trim_blocks: flag.default(false),
  jinja_lstrip_blocks: flag.default(false),
  allow_undefined: flag.default(false),
  gpg_keydir: text.optional(),

  state_top: text.default('top.sls'),
  state_top_saltenv: optionalName,
  top_file_merging_strategy: z.enum(['merge', 'merge_all', 'same']).default('merge'),
  master_tops: emptyMapping,
  env_order: oneOrMany(scalarText).default([]),
  default_top: scalarText.default('base'),
  state_auto_order: flag.default(true),
  state_events: flag.default(false),
  state_max_parallel: whole.pipe(z.number().min(0, 'expected 0 or more')).default(0),
  state_strict_args: flag.default(false),
  failhard: flag.default(false),
  test: flag.default(false),
  extmod_whitelist: moduleFilter,
  extmod_blacklist: moduleFilter,

  pillar_roots: roots('/srv/pillar'),
  pillar_source_merging_strategy: z.enum(MERGE_STRATEGIES).default('smart'),
  pillar_raise_on_missing: flag.default(false),
  pillar_merge_lists: flag.default(false),
  pillar_includes_override_sls: flag.default(false),
  pillar_timeout: positive.pipe(z.number().max(86_400)).default(60),
  ext_pillar: list.default(() => []),
  ext_pillar_first: flag.default(false),
  on_demand_ext_pillar: oneOrMany(scalarText).default([]),
  saltenv: optionalName,
  pillarenv: optionalName,
  pillarenv_from_saltenv: flag.default(false),
};

/** Where a daemon keeps things. All are absolute, and lie under `root_dir`. */
export interface Folders {
  readonly config_dir: string;
  readonly conf_file: string;
  readonly pki_dir: string;
  readonly cachedir: string;
  /** What must outlast a cleared cache: the master's store and the minion's journal. */
  readonly data_dir: string;
  readonly sock_dir: string;
  readonly log_file: string;
  readonly gpg_keydir: string;
}

/** A running daemon holds this lock. */
export const daemonLockPath = ({ data_dir }: Folders): string => `${data_dir}/daemon.lock`;

export type SharedConfig = z.output<z.ZodObject<typeof sharedShape>> & Folders;

/** The keys that, when a master's config sets them, hold for its minions' state runs too. */
export const STATE_SETTINGS = [
  'renderer',
  'jinja_env',
  'jinja_sls_env',
  'jinja_trim_blocks',
  'jinja_lstrip_blocks',
  'nodegroups',
  'state_top',
  'state_top_saltenv',
  'top_file_merging_strategy',
  'env_order',
  'default_top',
  'state_auto_order',
  'state_strict_args',
  'failhard',
  'state_events',
] as const satisfies (keyof typeof sharedShape)[];
