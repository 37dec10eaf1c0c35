/** The requisites that order a run. A state's targets run in the order of this list. */
export const REQUISITES = [
  'require',
  'require_any',
  'watch',
  'watch_any',
  'prereq',
  'onfail',
  'onfail_any',
  'onfail_all',
  'onchanges',
  'onchanges_any',
  'prerequired',
] as const;
export type RequisiteKind = (typeof REQUISITES)[number];

/** The requisites that have an `_in` form, which the compiler reverses. */
export const REVERSIBLE = ['require', 'watch', 'prereq', 'onfail', 'onchanges'] as const;

/** Every argument whose value is a list of references to states. */
export const REFERRING: ReadonlySet<string> = new Set([
  ...REQUISITES,
  ...REVERSIBLE.map((kind) => `${kind}_in`),
  'listen',
  'listen_in',
  'use',
  'use_in',
]);

/** The arguments that decide whether a state runs, or whether it succeeded. */
export const GUARDS: readonly string[] = ['onlyif', 'unless', 'creates', 'check_cmd'];

/** What any state takes. A state gets one of these itself only by declaring it. */
export const GLOBAL_ARGUMENTS: ReadonlySet<string> = new Set([
  ...REFERRING,
  'names',
  'order',
  ...GUARDS,
  'cmd_opts_exclude',
  'retry',
  'failhard',
  'parallel',
  'reload_grains',
  'reload_pillar',
  'reload_modules',
  'force_reload_modules',
  'saltenv',
  'umask',
  'aggregate',
  'fire_event',
  'no_log',
  'beacon',
  'beacon_data',
]);

/** The arguments of a state that its `onlyif` and `unless` commands share. */
export const GUARD_OPTIONS: readonly string[] = [
  'cwd',
  'runas',
  'env',
  'prepend_path',
  'umask',
  'timeout',
  'success_retcodes',
  'shell',
];
