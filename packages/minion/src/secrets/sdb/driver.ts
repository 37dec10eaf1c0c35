import type { Dict, Value } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import type { VaultHost } from '../vault/access.ts';

export type SdbHost = VaultHost & Pick<Context, 'environment'>;

/** What an address names: `sdb://PROFILE/KEY`. */
export interface Entry {
  readonly profile: Dict;
  readonly key: string;
  /** It is known to name one value, and not a whole secret. */
  readonly isSingle?: boolean;
}

/** A kind of store. It registers the values that are secret. */
export interface Driver {
  /** None if the store lacks the key. Throws if the store cannot be read. */
  get(host: SdbHost, entry: Entry): Promise<Value>;
  /** Gives the result of `sdb.set`. With `keep`, a value that is there stays, and the result is the key's. */
  set?(host: SdbHost, entry: Entry, value: Value, keep: boolean): Promise<Value>;
}
