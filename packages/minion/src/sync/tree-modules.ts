// What a tree's `_KIND` folders hold, read without syncing or loading any of it.
import { readFileSync } from 'node:fs';
import { basename, extname } from 'node:path';
import type { Tree } from '@brine/common/trees/tree.ts';
import { isModuleFile, KINDS, virtualNames, type Kind } from './installed.ts';

/** Every kind of folder that Salt loads modules from. */
const SALT_KINDS = `auth beacons cache clouds engines executors fileserver grains log_handlers
  matchers modules netapi output pillar proxy queues renderers returners roster runners sdb
  serializers states thorium tokens tops utils wheel wrapper`.split(/\s+/);

/** The kinds of which an environment has modules, though Brine does not load them. */
export async function unloadedKinds(tree: Tree, saltenv: string): Promise<string[]> {
  const files = (await tree.list(saltenv, '_')).files.filter(isModuleFile);
  const folders = new Set(files.map((file) => file.split('/', 1)[0]));
  const loaded: readonly string[] = KINDS;
  return SALT_KINDS.filter((kind) => folders.has(`_${kind}`) && !loaded.includes(kind));
}

/** The modules that the files of one kind may supply, in any of these environments. */
export async function modulesInTree(
  tree: Tree,
  kind: Kind,
  saltenvs: readonly string[],
): Promise<Set<string>> {
  const modules = new Set<string>();
  for (const saltenv of saltenvs) {
    for (const name of (await tree.list(saltenv, `_${kind}/`)).files) {
      if (name !== `_${kind}/${basename(name)}` || !isModuleFile(name)) continue;
      modules.add(basename(name, extname(name)));
      const file = name.endsWith('.py') ? await tree.find(saltenv, name) : undefined;
      for (const other of file ? virtualNames(readFileSync(file.path, 'latin1')) : [])
        modules.add(other);
    }
  }
  return modules;
}
