import { readdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { MinionConfig } from '@brine/common/config/minion.ts';
import { unlessMissing } from '@brine/common/errors/error.ts';
import type { Place } from '@brine/common/errors/source-error.ts';
import { importModule } from '@brine/common/files/import-module.ts';
import { readText } from '@brine/common/files/read-text.ts';
import { compareText } from '@brine/common/values/compare.ts';

export const SUFFIX = '.mjs';

/** A module of a tree's `_KIND` folder, as last synced. */
export interface Extension {
  /** The file's name without `.mjs`. */
  readonly name: string;
  /** Its `salt://` address. */
  readonly label: string;
  load(): Promise<Readonly<Record<string, unknown>>>;
  /** Where one of its functions is written. */
  placeOf(exported: (...args: never[]) => unknown): Place;
}

/**
 * A link to the folder that holds one kind's modules. Node never loads a path twice, so each change
 * gets a new folder: a running daemon then sees the edit, also in a file that a module imports.
 */
export function currentLink(config: MinionConfig, kind: string): string {
  return join(config.cachedir, 'extensions', kind, 'current');
}

export function currentFolder(config: MinionConfig, kind: string): string | undefined {
  return unlessMissing(() => realpathSync.native(currentLink(config, kind)));
}

function extensionAt(folder: string, kind: string, name: string): Extension {
  const path = join(folder, name + SUFFIX);
  const label = `salt://_${kind}/${name}${SUFFIX}`;
  return {
    name,
    label,
    load: () => importModule(path),
    placeOf(exported) {
      const text = unlessMissing(() => readText(path, label)) ?? '';
      const at = text.indexOf(String(exported));
      return { file: label, line: at === -1 ? undefined : text.slice(0, at).split('\n').length };
    },
  };
}

/** In name order. Subfolders and names that start with `_` are only there to be imported. */
export function installedExtensions(config: MinionConfig, kind: string): Extension[] {
  const folder = currentFolder(config, kind);
  if (folder === undefined) return [];
  return readdirSync(folder)
    .filter((file) => file.endsWith(SUFFIX) && !/^[_.]/.test(file))
    .map((file) => file.slice(0, -SUFFIX.length))
    .sort(compareText)
    .map((name) => extensionAt(folder, kind, name));
}
