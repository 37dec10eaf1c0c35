import { rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { isTemporary } from '@brine/common/files/temporary.ts';
import { Dict } from '@brine/common/values/value.ts';
import { defineFunction } from '../../define/define-function.ts';
import { asOnlyRun } from '../../engine/run/run-lock.ts';
import { removePath, walk } from '../../host/files/folders.ts';
import { CacheLease } from '../../sources/cache-lease.ts';
import { copiesFolder } from '../../sources/named-copies.ts';
import { installedExtensions, KINDS } from '../../sync/installed.ts';

/** Locks lie in the cache folder too, so only what can be fetched again is named here. */
function removeFetchedFiles(cachedir: string): void {
  const held = new CacheLease(join(cachedir, 'leases')).heldByOthers();
  for (const { path } of walk(join(cachedir, 'content'), 1))
    if (!held.has(basename(path))) removePath(path);
  for (const { path, stats } of walk(copiesFolder(cachedir))) {
    if (!stats.isDirectory() && !held.has(path) && !isTemporary(basename(path)))
      rmSync(path, { force: true });
  }
  for (const name of ['downloads', 'names', 'used-files']) removePath(join(cachedir, name));
}

export const clear_cache = defineFunction({
  summary:
    "Remove the minion's copies of files from the state tree and the web, and return True. It keeps those that a running job is using, and fails while a state run is under way.",
  args: {},
  differences: [
    'Custom modules, backups and the values of `data` stay. Salt removes every file in its cache folder.',
  ],
  effect: 'changes-host',
  run: (_, context) =>
    // Downloads have no lease, and a state may be about to use one.
    asOnlyRun(context, 'saltutil.clear_cache', 'refuse', async () => {
      removeFetchedFiles(context.config.cachedir);
      return true;
    }),
});

export const list_extmods = defineFunction({
  summary: 'Return the names of the custom modules that this minion has fetched, by kind.',
  args: {},
  effect: 'reads-host',
  run(_, { config, log }) {
    const found = new Dict();
    for (const kind of KINDS) {
      const names = installedExtensions(config, kind, log).map(({ name }) => name);
      if (names.length > 0) found.set(kind, names);
    }
    return found;
  },
});
