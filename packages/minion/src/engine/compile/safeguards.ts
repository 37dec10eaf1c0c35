// The arguments that keep a state from doing harm. Misspelling one of them fails the state.
import { userInfo } from 'node:os';
import { nearest } from '@brine/common/errors/suggest.ts';
import type { Parameters } from '@brine/common/registry/bind-arguments.ts';
import { str } from '@brine/common/values/repr.ts';
import { truthy, type Dict } from '@brine/common/values/value.ts';
import { GLOBAL_ARGUMENTS, GUARDS, REFERRING } from '../keywords.ts';

/** Their values are paths or lists, so `create: True` and `required: True` mean something else. */
const NEVER_FLAGS = ['creates', ...REFERRING].filter((key) => key !== 'prerequired');
const OF_EVERY_STATE = [
  'onlyif',
  'unless',
  'check_cmd',
  'runas',
  'umask',
  'no_log',
  'failhard',
  ...NEVER_FLAGS,
];
const SIGNATURES = ['signature', 'source_hash_sig', 'signed_by_any', 'signed_by_all'];
const SUMS = ['source_hash', 'source_hashes'];
const ACCESS = ['user', 'group', 'owner', 'mode', 'dir_mode', 'file_mode', 'keyring', 'gnupghome'];
/** These protect what already exists: files, lines, accounts, a pinned version. */
const SPARING = `append_if_not_found backup backupname children_only count create createhome
  enforce_password exclude exclude_pat excludes follow_symlinks hold identifier if_missing include_pat keep
  keep_symlinks max_depth maxdepth merge_if_exists only_upgrade overwrite preserve reload remove_groups
  replace rev search_only version`.split(/\s+/);
/** These keep a secret out of results, or say whom to trust. */
const PRIVACY = `fingerprint hide_output https_pass password selinux show_changes show_diff signedby
  verify_ssl`.split(/\s+/);
/** These say whether, where, how and for how long something acts. */
const SCOPE = `batch clean_env cwd bin_env enabled job_args job_kwargs root skip_during_range subset
  timeout`.split(/\s+/);
/** They count only on a state that declares them. */
const OF_SOME_STATES = new Set([...ACCESS, ...SPARING, ...PRIVACY, ...SCOPE]);

/** Real argument names that are one letter from `watch` or `use`. */
const OTHER_WORDS = ['match', 'batch', 'patch', 'catch', 'user', 'users'];

/** Real argument names that are one letter from `cwd`, `keep`, `hold`, `root` or `rev`. */
const NOT_MISSPELLINGS = ['cmd', 'deep', 'old', 'boot', 'dev', 'used'];

/** What other tools and commands call them, each with the arguments that it may stand for. */
const SYNONYMS = new Map([
  ['owner', ['user']],
  ['chown', ['user']],
  ['username', ['user']],
  ['uid', ['user']],
  ['chgrp', ['group']],
  ['gid', ['group']],
  ['grp', ['group']],
  ['chdir', ['cwd']],
  ['workdir', ['cwd']],
  ['workingdir', ['cwd']],
  ['exclude', ['exclude_pat']],
  ['excludes', ['exclude_pat']],
  ['excludepattern', ['exclude_pat']],
  ['include', ['include_pat']],
  ['includepattern', ['include_pat']],
  ['args', ['job_args']],
  ['kwargs', ['job_kwargs']],
  ['overwrite', ['replace']],
  ['showdiff', ['show_changes']],
  ['checksum', ['source_hash']],
  ['notif', ['unless']],
  ['when', ['onlyif']],
  ['validate', ['check_cmd']],
  ['checkcommand', ['check_cmd']],
  ['mode', ['file_mode']],
  ['filemode', ['mode']],
  ['chmod', ['mode', 'file_mode']],
  ['perms', ['mode', 'file_mode']],
  ['permissions', ['mode', 'file_mode']],
]);

const letters = (key: string): string => key.toLowerCase().replaceAll(/[-_\s:]/g, '');

/** `only_if`, `Require`, `watches_in`, and forms that Salt lacks, such as `listen_any`. */
function respelt(key: string, names: readonly string[]): string | undefined {
  const typed = letters(key);
  const stem = typed.replace(/(any|all)?(in)?$/, '');
  const forms = (name: string): string[] => ['', 's', 'es', 'd', 'ed'].map((end) => name + end);
  return (
    names.find((name) => letters(name) === typed) ??
    names.find(
      (name) => (REFERRING.has(name) || GUARDS.includes(name)) && forms(name).includes(stem),
    )
  );
}

function misspelt(key: string, given: Dict, parameters: Parameters): string | undefined {
  const declared = Object.keys(parameters);
  const hasSource = given.has('source') || given.has('sources');
  const sums = SUMS.filter((name) => hasSource || declared.includes(name));
  const names = [...OF_EVERY_STATE, ...SIGNATURES, ...sums];
  names.push(...declared.filter((name) => OF_SOME_STATES.has(name)));
  const others = [...declared, ...GLOBAL_ARGUMENTS].filter((name) => !names.includes(name));
  const far = (name: string): boolean =>
    (name === 'use' && key !== 'uses') || (OTHER_WORDS.includes(key) && REFERRING.has(name));
  const meant =
    respelt(key, names) ??
    nearest(
      key,
      [...names, ...others].filter((name) => !far(name)),
    );
  if (meant === undefined || meant === key || !names.includes(meant)) return undefined;
  if (
    NOT_MISSPELLINGS.includes(key) ||
    (typeof given.get(key) === 'boolean' && NEVER_FLAGS.includes(meant))
  ) {
    return undefined;
  }
  return meant;
}

/** Salt's names for the only package and service tools that Brine has. */
const OWN_PROVIDERS = /^(systemd(_service)?|(apt|yum)(pkg)?|dnf)$/;

/** Salt takes `provider` on many states, outside their own arguments. */
function asksForMissingFeature(key: string, given: Dict): boolean {
  const value = given.get(key) ?? null;
  return key === 'provider' && truthy(value) && !OWN_PROVIDERS.test(str(value));
}

/** Whether the state would act as another user than its `runas`, which only guards would obey. */
function dropsRunas(given: Dict, parameters: Parameters): boolean {
  const runas = str(given.get('runas') ?? null);
  // With a `group` beside it, `user` is the owner of a file.
  const actsAsUser = Object.hasOwn(parameters, 'user') && !Object.hasOwn(parameters, 'group');
  if (actsAsUser && given.get('user')) return false;
  // A state with a `check_cmd` of its own runs that as the minion's user, who can read the new file.
  const guarded = ['onlyif', 'unless', 'check_cmd'].some(
    (guard) => given.has(guard) && !Object.hasOwn(parameters, guard),
  );
  return (actsAsUser || !guarded) && runas !== userInfo().username;
}

/**
 * Why a state must not run with the argument `key`, which it does not declare. It is the end of a
 * sentence, or undefined for a harmless stray. `open` says that the state takes any keyword.
 */
export function droppedSafeguard(
  key: string,
  given: Dict,
  parameters: Parameters,
  open: boolean,
): string | undefined {
  if ((given.get(key) ?? '') === '') return undefined;
  const lacks = (name: string): boolean =>
    (Object.hasOwn(parameters, name) || GUARDS.includes(name)) && !given.has(name);
  if (key === 'runas') {
    if (open || !dropsRunas(given, parameters)) return undefined;
    return lacks('user') ? " (did you mean 'user'?)" : ', which cannot run as another user';
  }
  if (!open && asksForMissingFeature(key, given)) return ' in Brine, which does not support it';
  if (!open && key === 'test' && truthy(given.get(key) ?? null))
    return ', which would act; pass test=True to the run';
  // One letter from `umask`, and an option of iptables.
  if (open && key === 'mask') return undefined;
  const verifies = SUMS.includes(key) && (given.has('source') || given.has('sources'));
  if (verifies || SIGNATURES.includes(key)) return open ? undefined : ', which cannot verify it';
  const meant =
    misspelt(key, given, parameters) ??
    (open ? undefined : SYNONYMS.get(letters(key))?.find(lacks));
  return meant === undefined ? undefined : ` (did you mean '${meant}'?)`;
}
