import { userInfo } from 'node:os';
import { nearest } from '../errors/suggest.ts';
import { flag } from '../values/schemas.ts';
import { truthy, type Dict, type Value } from '../values/value.ts';
import type { Role } from './load.ts';
import { JOB_CACHES } from './returners.ts';
import { SALT_KEYS } from './salt-keys.ts';

export interface Verdict {
  /** An `ignorable` key is refused unless `ignored_settings` lists it. */
  readonly kind: 'warning' | 'ignorable' | 'refused';
  readonly message: string;
}

/** Keys that the reader has already acted on, or that are read from `opts`. */
const HANDLED = [
  'ca_bundle',
  'cmd_blacklist_glob',
  'cmd_whitelist_glob',
  'include',
  'default_include',
  'environment',
  'cmd_safe',
  'master_has_tops',
];

/** Whether a value asks for something other than what Brine does anyway. */
type Test = (value: Value, role: Role, config: Dict) => boolean;

const isSet = (value: Value): boolean => flag.safeParse(value).data ?? truthy(value);
const isOff = (value: Value): boolean => value !== null && !isSet(value);
const isNot = (standard: Value) => (value: Value) => truthy(value) && value !== standard;
const onMinion =
  (test: Test): Test =>
  (value, role, config) =>
    role === 'minion' && test(value, role, config);
const onMaster =
  (test: Test): Test =>
  (value, role, config) =>
    role === 'master' && test(value, role, config);

/** Salt's keys that would change what is applied, or who may do it. */
const CHANGE_RESULTS: Readonly<Record<string, Test>> = {
  clean_dynamic_modules: isOff,
  decrypt_pillar: isSet,
  disable_modules: isSet,
  disabled_requisites: isSet,
  fileserver_backend: (value) => [value ?? []].flat().some((name) => name !== 'roots'),
  fileserver_followsymlinks: isOff,
  fileserver_ignoresymlinks: isSet,
  global_state_conditions: isSet,
  grains_dirs: isSet,
  id_function: isSet,
  lock_saltenv: isSet,
  pass_to_ext_pillars: isSet,
  pillar_opts: isSet,
  providers: isSet,
  publisher_acl_blacklist: isSet,
  renderer_blacklist: isSet,
  renderer_whitelist: isSet,
  sudo_user: isSet,
  use_master_when_local: onMinion(isSet),
  user: (value) => isNot(userInfo().username)(value),
  whitelist_modules: isSet,
  whitelist_state_modules: isSet,
};

/** Salt's keys that turn on a feature or a protection that Brine lacks. A user may do without. */
const MISSING_FEATURES: Readonly<Record<string, Test>> = {
  autosign_grains_dir: onMaster(isSet),
  cluster_id: onMaster(isSet),
  cython_enable: isSet,
  disable_returners: isSet,
  discovery: isSet,
  enable_ssh_minions: onMaster(isSet),
  enable_zip_modules: isSet,
  engines: isSet,
  ext_job_cache: isSet,
  // Salt's own copies of the tree's modules lie in a folder of this name.
  extension_modules: onMaster((value) => typeof value === 'string' && !/extmods\/?$/.test(value)),
  external_auth: onMaster(isSet),
  fips_mode: isSet,
  grains_refresh_every: onMinion(isSet),
  grains_refresh_pre_exec: onMinion(isSet),
  http_max_body: isNot(100 * 2 ** 30),
  key_pass: onMaster(isSet),
  master_job_cache: onMaster(isNot('local_cache')),
  max_minions: onMaster(isSet),
  module_dirs: isSet,
  open_mode: onMaster(isSet),
  order_masters: onMaster(isSet),
  publisher_acl: onMaster(isSet),
  reactor: isSet,
  render_dirs: isSet,
  returner_dirs: isSet,
  runner_dirs: onMaster(isSet),
  snapper_states: onMinion(isSet),
  source_address: onMinion(isSet),
  source_interface_name: onMinion(isSet),
  source_publish_port: onMinion(isSet),
  source_ret_port: onMinion(isSet),
  ssl: isSet,
  states_dirs: isSet,
  utils_dirs: isSet,
  // A fingerprint proves the master as well as a signature does.
  verify_master_pubkey_sign: onMinion(
    (value, _, config) => isSet(value) && !truthy(config.get('master_finger') ?? null),
  ),
};

/** Settings that keep something or someone out. A near miss of one stops Brine. */
const PROTECTION =
  /(black|white)list|^file_ignore_|^(master_finger|autoreject_file|mine_get|ca_bundle|proxy_host|(salt|pillar)env|environment|failhard)$/;

function refusal(key: string, role: Role, config: Dict): Verdict | undefined {
  const asks = (tests: Readonly<Record<string, Test>>): boolean =>
    Object.hasOwn(tests, key) && tests[key]?.(config.get(key) ?? null, role, config) === true;
  if (asks(CHANGE_RESULTS)) {
    const message = `${key}: Brine does not implement this setting, and results would be wrong without it`;
    return { kind: 'refused', message };
  }
  if (!asks(MISSING_FEATURES)) return undefined;
  return { kind: 'ignorable', message: `${key}: Brine does not implement this setting` };
}

/** The warning or refusal for a key of Salt's that Brine lacks. A user's own key gets neither. */
export function judgeOtherKey(
  role: Role,
  key: string,
  config: Dict,
  implemented: readonly string[],
): Verdict | undefined {
  if (HANDLED.includes(key)) return undefined;
  if (role === 'master' && key === 'master_job_cache' && JOB_CACHES.includes(config.get(key)))
    return undefined;
  const ignored = [config.get('ignored_settings')].flat().includes(key);
  if (ignored && !Object.hasOwn(CHANGE_RESULTS, key)) return undefined;
  const refused = refusal(key, role, config);
  if (refused) return refused;
  // The value asks for what Brine does anyway.
  if (Object.hasOwn(CHANGE_RESULTS, key)) return undefined;
  if (SALT_KEYS.includes(key)) return { kind: 'warning', message: `${key} has no effect in Brine` };
  const meant = /^master_?finger/.test(key)
    ? 'master_finger'
    : nearest(key, [...implemented, ...HANDLED, ...SALT_KEYS]);
  if (meant === undefined || key.length < 5 || key === 'environments') return undefined;
  const kind =
    PROTECTION.test(meant) && (config.get(meant) ?? null) === null ? 'ignorable' : 'warning';
  return { kind, message: `unknown key '${key}' (did you mean '${meant}'?)` };
}
