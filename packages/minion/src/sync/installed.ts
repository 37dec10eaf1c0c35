import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, extname, join } from 'node:path';
import type { MinionConfig } from '@brine/common/config/minion.ts';
import { hasCode, unlessMissing } from '@brine/common/errors/error.ts';
import type { Place } from '@brine/common/errors/source-error.ts';
import { warnOnce, type Log } from '@brine/common/log/log.ts';
import { compareText } from '@brine/common/values/compare.ts';
import { overflowCache, overflowed } from './overflow.ts';

/** The `_KIND` folders that Brine loads modules from. */
export const KINDS = [
  'modules',
  'states',
  'grains',
  'pillar',
  'beacons',
  'returners',
  'tops',
] as const;
export type Kind = (typeof KINDS)[number];

export type Cache = Pick<MinionConfig, 'cachedir'>;

/** A file of a tree's `_KIND` folder, as last synced. */
export interface Extension {
  readonly kind: Kind;
  /** The file's name without its suffix. */
  readonly name: string;
  readonly language: 'javascript' | 'python';
  readonly path: string;
  /** Its `salt://` address. */
  readonly label: string;
  /** The modules whose functions it may supply, as far as its text shows. */
  readonly modules: readonly string[];
}

export const isModuleFile = (file: string): boolean => /\.(mjs|py)$/.test(file);

const extensionsHome = ({ cachedir }: Cache): string => join(cachedir, 'extensions');

/**
 * A link to the folder that holds one kind's modules. Node never loads a path twice, so each change
 * gets a new folder: a running daemon then sees the edit, also in a file that a module imports.
 */
export function currentLink(config: Cache, kind: Kind): string {
  return join(extensionsHome(config), kind, 'current');
}

/** Someone who may not read the minion's cache can still run the built-in functions. */
export function folderIn(config: Cache, kind: Kind, log?: Log): string | undefined {
  try {
    const link = currentLink(config, kind);
    // Most trees have no modules, and an error is slow to make.
    return unlessMissing(
      () => statSync(link, { throwIfNoEntry: false }) && realpathSync.native(link),
    );
  } catch (error) {
    if (!hasCode(error, 'EACCES')) throw error;
    if (log) warnOnce(log, `${config.cachedir} cannot be read, so no synced module is used`);
    return undefined;
  }
}

/** Where this process loads one kind's modules from. */
export const currentFolder = (config: Cache, kind: Kind, log?: Log): string | undefined =>
  folderIn(overflowed.has(kind) ? overflowCache() : config, kind, log);

const INSTALLED_PATH = new RegExp(`/extensions/(${KINDS.join('|')})/[-0-9a-f]{36}/(.+)`);

/** A line of an installed file as its author knows it; undefined for any other file. */
export function placeInTree(path: string, line?: number): Place | undefined {
  const [, kind, file] = INSTALLED_PATH.exec(path) ?? [];
  return file === undefined ? undefined : { file: `salt://_${kind}/${file}`, line };
}

/** The names that a Python module spells out for `__virtualname__`, or in `__virtual__` returns. */
export function virtualNames(text: string): string[] {
  const body = /^def __virtual__\b.*\r?\n(?:(?:[ \t#].*)?(?:\r?\n|$))*/m.exec(text)?.[0] ?? '';
  const lines = [text.match(/__virtualname__\s*[:=].*/g), body.match(/\breturn\b.*/g)].join('\n');
  return lines.match(/(?<=['"])[\w-]+(?=['"])/g) ?? [];
}

export function extensionAt(path: string, kind: Kind, file: string): Extension {
  const name = basename(file, extname(file));
  const language = file.endsWith('.py') ? 'python' : 'javascript';
  const others = language === 'python' ? virtualNames(readFileSync(path, 'latin1')) : [];
  const modules = [...new Set([name, ...others])];
  return { kind, name, language, path, label: `salt://_${kind}/${file}`, modules };
}

/**
 * In name order. Subfolders and names that start with `_` are only there to be imported. `x.mjs`
 * hides `x.py`, so that one tree can serve Salt and Brine.
 */
export function installedExtensions(config: Cache, kind: Kind, log?: Log): Extension[] {
  const folder = currentFolder(config, kind, log);
  if (folder === undefined) return [];
  const files = readdirSync(folder).filter((file) => isModuleFile(file) && !/^[_.]/.test(file));
  return files
    .filter((file) => !(file.endsWith('.py') && files.includes(file.replace(/py$/, 'mjs'))))
    .map((file) => extensionAt(join(folder, file), kind, file))
    .sort((a, b) => compareText(a.name, b.name));
}
