import { mkdirSync, readdirSync, rmdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { BrineError } from '@brine/common/errors/error.ts';
import { linkEnd } from '@brine/common/files/atomic-write.ts';
import { isWithin } from '@brine/common/files/is-within.ts';
import { makeFolders, removePath, walk, withPrivateFolder } from '../folders.ts';
import { permissionsLike, setPermissions, type Permissions } from '../permissions.ts';
import { entryAt, isFolder } from '../status.ts';
import { move } from '../transfer.ts';
import { placesOf, type ArchiveFormat, type Member, type Reading } from './members.ts';

export type FormatName = 'tar' | 'zip';

export function guessFormat(name: string): FormatName {
  if (/\.(tar(\.\w+)?|tgz|tbz2?|txz|tlz|tzst)$/i.test(name)) return 'tar';
  if (/\.zip$/i.test(name)) return 'zip';
  throw new BrineError(
    "Could not guess archive_format from the value of the 'source' argument. Please set this archive_format to one of the following: tar, zip",
  );
}

export async function loadFormat(name: FormatName): Promise<ArchiveFormat> {
  return name === 'tar' ? (await import('./tar.ts')).tar : (await import('./zip.ts')).zip;
}

/** Whether `path` is a folder, or a link to one, that lies within `target`. */
export function isFolderWithin(target: string, path: string): boolean {
  return isFolder(path) && isWithin(linkEnd(target), linkEnd(path));
}

export interface Extraction {
  readonly format: ArchiveFormat;
  readonly reading: Reading;
  readonly members: readonly Member[];
  readonly target: string;
  /** For the target and its parents, where they are missing. */
  readonly permissions?: Permissions;
  /** Paths to remove once the archive has been unpacked whole. */
  readonly clear?: readonly string[];
}

async function install(
  { format, reading, members, target }: Extraction,
  staged: string,
): Promise<void> {
  const places = placesOf(members);
  const keeps = format.keepsExisting(reading.options);
  const bringsAttributes = reading.options.some((word) => /^--(acls|xattrs|selinux)/.test(word));
  const merge = async (folder: string): Promise<void> => {
    for (const { path, stats } of walk(folder, 1)) {
      const name = relative(staged, path);
      const destination = join(target, name);
      const old = entryAt(destination);
      const listed = places.get(name)?.listed;
      if (
        old &&
        stats.isDirectory() &&
        (listed ? old.isDirectory() : isFolderWithin(target, destination))
      ) {
        await merge(path);
        if (listed && !keeps) setPermissions(destination, old, permissionsLike(stats));
      } else if (!(old && keeps)) {
        if (old?.isFile() && stats.isFile() && !bringsAttributes) {
          const { readAttributes, restoreAttributes } =
            await import('@brine/common/files/attributes.ts');
          restoreAttributes(path, readAttributes(destination));
        }
        await move(path, destination);
      }
    }
  };
  await merge(staged);
}

/**
 * Unpacks into an empty, private folder, where no symbolic link can redirect a write, and then
 * moves the files into the target. So a damaged archive or a full disk leaves the target as it was.
 */
export async function extract(extraction: Extraction): Promise<string[]> {
  const { format, reading, members, target, clear = [] } = extraction;
  placesOf(members);
  const existed = isFolder(target);
  makeFolders(target, extraction.permissions);
  try {
    return await withPrivateFolder(target, async (folder) => {
      const staged = join(folder, 'unpacked');
      mkdirSync(staged);
      const names = await format.unpack(reading, members, staged);
      for (const path of clear) removePath(path);
      await install(extraction, staged);
      return names;
    });
  } catch (error) {
    if (!existed && readdirSync(target).length === 0) rmdirSync(target);
    throw error;
  }
}

/** A list of names cut to `limit`: True means 100, and False no limit. */
export function trimmed(names: string[], limit: number | boolean, withNote: boolean): string[] {
  const count = limit === true ? 100 : limit || Infinity;
  if (names.length <= count) return names;
  return [...names.slice(0, count), ...(withNote ? [`List trimmed after ${count} files.`] : [])];
}
