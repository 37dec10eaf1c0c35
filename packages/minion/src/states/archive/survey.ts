import type { Stats } from 'node:fs';
import { dirname, join } from 'node:path';
import { isFolderWithin } from '../../host/files/archive/extract.ts';
import type { Member, Place } from '../../host/files/archive/members.ts';
import { walk, type Entry } from '../../host/files/folders.ts';
import { entryAt } from '../../host/files/status.ts';

type Places = ReadonlyMap<string, Place>;

export interface Survey {
  readonly anyMissing: boolean;
  /** The relative paths where the target has an entry of another type. */
  readonly conflicts: string[];
}

const kindOf = (stats: Stats): Place['kind'] =>
  stats.isDirectory() ? 'folder' : stats.isSymbolicLink() ? 'link' : 'file';

/** Compares the target folder with the archive's members. */
export function survey(target: string, places: Places): Survey {
  const conflicts: string[] = [];
  const sound = new Set(['.']);
  for (const [name, { kind, listed }] of places) {
    const path = join(target, name);
    const stats = sound.has(dirname(name)) ? entryAt(path) : undefined;
    if (!stats) continue;
    if (listed ? kindOf(stats) === kind : isFolderWithin(target, path)) sound.add(name);
    else conflicts.push(kind === 'folder' ? `${name}/` : name);
  }
  return { anyMissing: sound.size <= places.size, conflicts };
}

export const topsOf = (places: Places): string[] =>
  [...places.keys()].filter((name) => !name.includes('/'));

/** As in Salt, `./` counts as a top folder, and a folder that the archive does not list is none. */
export function hasOneTop(members: readonly Member[]): boolean {
  const tops = members.filter(({ name }) => !name.includes('/'));
  const folders = new Set(tops.filter(({ kind }) => kind === 'folder').map(({ name }) => name));
  return folders.size <= 1 && !tops.some(({ kind }) => kind === 'file');
}

function* entriesFrom(
  path: string,
  whole: boolean,
): Generator<Pick<Entry, 'path' | 'stats'>, void> {
  const stats = entryAt(path);
  if (stats) yield { path, stats };
  if (whole && stats?.isDirectory()) yield* walk(path);
}

/** All that `user` and `group` apply to: the archive's top folders, with whatever they now hold. */
export function* ownedEntries(
  target: string,
  members: readonly Member[],
  places: Places,
  only: string | undefined,
): Generator<Pick<Entry, 'path' | 'stats'>, void> {
  const root = only ?? (members.some(({ name }) => name === '.') ? target : undefined);
  if (root !== undefined) return yield* entriesFrom(root, true);
  const tops = topsOf(places);
  // An archive of usr/bin/a and etc/b must not change the owner of all of usr and etc.
  const whole = new Set(tops.filter((name) => tops.length === 1 || places.get(name)?.listed));
  for (const [name, { listed }] of places) {
    if (whole.has(name)) yield* entriesFrom(join(target, name), true);
    else if (
      listed &&
      !whole.has(name.split('/', 1)[0] ?? '') &&
      isFolderWithin(target, dirname(join(target, name)))
    ) {
      yield* entriesFrom(join(target, name), false);
    }
  }
}
