import { randomUUID } from 'node:crypto';
import {
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { withLock } from '@brine/common/files/lock.ts';
import { isDiskFull } from '@brine/common/process/full-disk.ts';
import { confinedName } from '@brine/common/trees/roots.ts';
import type { Context } from '../define/context.ts';
import { currentFolder, currentLink, folderIn, isModuleFile } from './installed.ts';
import type { Cache, Kind } from './installed.ts';
import { overflowCache, overflowed } from './overflow.ts';

type Host = Pick<Context, 'config' | 'tree'>;

/** Contents by path within the kind's folder. */
type Files = ReadonlyMap<string, Buffer>;

export interface Synced {
  /** The modules that are new or edited, as `KIND.NAME`. */
  readonly updated: string[];
  /** Whether anything differs, which includes a module that has gone. */
  readonly changed: boolean;
}

interface SyncOptions {
  /** On a full disk, it is enough that this job has the modules. */
  readonly mayOverflow?: boolean;
  /** Names of modules, in place of the config's `extmod_whitelist` and `extmod_blacklist`. */
  readonly only?: readonly unknown[];
  readonly never?: readonly unknown[];
}

const moduleName = (file: string): string => file.replace(/\.\w+$/, '').replaceAll('/', '.');

/** Where two environments have a file of one name, the later wins. */
async function filesInTree(
  { tree }: Host,
  kind: Kind,
  saltenvs: readonly string[],
  wanted: (name: string) => boolean,
): Promise<Files> {
  const prefix = `_${kind}/`;
  const files = new Map<string, Buffer>();
  for (const saltenv of saltenvs) {
    const names = (await tree.list(saltenv, prefix)).files.filter((name) =>
      name.startsWith(prefix),
    );
    for (const name of names) {
      const file = confinedName(name.slice(prefix.length));
      if (!file || !isModuleFile(file) || !wanted(moduleName(file))) continue;
      const found = await tree.find(saltenv, name);
      if (found) files.set(file, readFileSync(found.path));
    }
  }
  return files;
}

function filesIn(folder: string | undefined): Files {
  if (folder === undefined) return new Map();
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  const files = names.filter((name) => statSync(join(folder, name)).isFile());
  return new Map(files.map((name) => [name, readFileSync(join(folder, name))]));
}

/** Swaps in a new folder whole. The one before it stays, for a process that is loading from it. */
async function install(link: string, files: Files, previous: string | undefined): Promise<void> {
  const [home, name] = [dirname(link), randomUUID()];
  const kept = [basename(link), basename(previous ?? '')];
  mkdirSync(join(home, name), { recursive: true, mode: 0o700 });
  for (const [file, content] of files) {
    const path = join(home, name, file);
    mkdirSync(dirname(path), { recursive: true });
    await writeAtomic(path, content);
  }
  // Loading would do this too, but by then the disk may be full.
  if ([...files.keys()].some((file) => file.endsWith('.mjs'))) {
    await (await import('../public-api/offer.ts')).offerApi(join(home, name));
  }
  symlinkSync(name, join(home, `${name}.link`));
  renameSync(join(home, `${name}.link`), link);
  for (const entry of readdirSync(home)) {
    if (entry !== name && !kept.includes(entry)) rmSync(join(home, entry), { recursive: true });
  }
}

function compare(kind: string, installed: Files, files: Files): Synced {
  const updated = [...files]
    .filter(([file, content]) => !installed.get(file)?.equals(content))
    .map(([file]) => `${kind}.${moduleName(file)}`);
  return {
    updated: [...new Set(updated)],
    changed: updated.length > 0 || installed.size !== files.size,
  };
}

async function installIn(cache: Cache, kind: Kind, files: Files): Promise<void> {
  const link = currentLink(cache, kind);
  await withLock(`${dirname(link)}.lock`, async () => {
    const previous = folderIn(cache, kind);
    // Others may have waited to install the same, and would remove what the first is loading.
    if (compare(kind, filesIn(previous), files).changed) await install(link, files, previous);
  });
}

/** Makes the installed modules of one kind those of the tree's `_KIND` folders. */
export async function syncExtensions(
  host: Host,
  kind: Kind,
  saltenvs: readonly string[],
  {
    only = host.config.extmod_whitelist?.get(kind),
    never = host.config.extmod_blacklist?.get(kind),
    mayOverflow = false,
  }: SyncOptions = {},
): Promise<Synced> {
  const wanted = (name: string): boolean =>
    (only?.includes(name) ?? true) && !never?.includes(name);
  const files = await filesInTree(host, kind, saltenvs, wanted);
  const synced = compare(kind, filesIn(currentFolder(host.config, kind)), files);
  if (!synced.changed && !overflowed.has(kind)) return synced;
  try {
    await installIn(host.config, kind, files);
    overflowed.delete(kind);
  } catch (error) {
    if (!mayOverflow || !isDiskFull(error)) throw error;
    await installIn(overflowCache(), kind, files);
    overflowed.add(kind);
  }
  return synced;
}
