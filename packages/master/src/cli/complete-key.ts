import { accessSync } from 'node:fs';
import type { Completer } from '@brine/common/cli/completion/offer.ts';
import type { CommonFlags } from '@brine/common/cli/program.ts';
import { allKeys } from '../store/keys.ts';
import { Store } from '../store/store.ts';
import { switchToStoreOwner } from '../user.ts';
import { loadConfigFor } from './load-config.ts';

export const complete: Completer = async ({ program, option }) => {
  if (option?.name() === 'list') return ['accepted', 'unaccepted', 'rejected', 'denied', 'all'];
  if (!option?.flags.endsWith('<glob>')) return [];
  const loaded = await loadConfigFor('store', program.opts<CommonFlags>().configDir);
  const { config } = loaded;
  // A press of Tab must not create a store.
  accessSync(config.data_dir);
  await switchToStoreOwner(loaded);
  const store = await Store.open(config);
  const keys = await allKeys(store.db).finally(() => store.close());
  const widened = Object.keys(program.opts()).some((flag) => flag.startsWith('include'));
  const pendingOnly = ['accept', 'reject'].includes(option.name()) && !widened;
  return keys.filter(({ status }) => !pendingOnly || status === 'pending').map(({ id }) => id);
};
