import { userInfo } from 'node:os';
import { nearest } from '../errors/suggest.ts';
import { truthy, type Value } from '../values/value.ts';
import type { Role } from './load.ts';
import { SALT_KEYS } from './salt-keys.ts';

export interface Verdict {
  readonly fatal: boolean;
  readonly message: string;
}

/** Keys that the reader has already acted on. */
const HANDLED = ['include', 'default_include', 'environment'];

const isSet = truthy;
const isNot = (standard: Value) => (value: Value) => value !== null && value !== standard;

/** Salt's keys that would change what is applied, or who may do it, and the values that would. */
const REFUSED: Readonly<Record<string, (value: Value, role: Role) => boolean>> = {
  decrypt_pillar: isSet,
  disable_modules: isSet,
  disabled_requisites: isSet,
  fileserver_backend: (value) => Array.isArray(value) && value.some((name) => name !== 'roots'),
  fileserver_followsymlinks: isNot(true),
  fileserver_ignoresymlinks: isSet,
  global_state_conditions: isSet,
  grains_dirs: isSet,
  id_function: isSet,
  lock_saltenv: isSet,
  master_tops: isSet,
  master_type: (value) => ['func', 'disable'].some((kind) => kind === value),
  pass_to_ext_pillars: isSet,
  pillar_opts: isSet,
  providers: isSet,
  publisher_acl_blacklist: isSet,
  renderer_blacklist: isSet,
  renderer_whitelist: isSet,
  sudo_user: isSet,
  user: (value, role) => role === 'minion' && isNot(userInfo().username)(value),
  whitelist_modules: isSet,
};

/** What to say of a key that Brine does not implement. A key of the user's own draws nothing. */
export function judgeOtherKey(
  role: Role,
  key: string,
  value: Value,
  implemented: readonly string[],
): Verdict | undefined {
  if (HANDLED.includes(key)) return undefined;
  if (Object.hasOwn(REFUSED, key)) {
    if (REFUSED[key]?.(value, role)) {
      const message = `${key}: Brine does not implement this setting, and results would be wrong without it`;
      return { fatal: true, message };
    }
    // The value asks for what Brine does anyway.
    if (key !== 'user' || role === 'minion') return undefined;
  }
  if (SALT_KEYS.includes(key)) return { fatal: false, message: `${key} has no effect in Brine` };
  const meant = nearest(key, [...implemented, ...HANDLED, ...SALT_KEYS]);
  if (meant === undefined || key.length < 5) return undefined;
  return { fatal: false, message: `unknown key '${key}' (did you mean '${meant}'?)` };
}
