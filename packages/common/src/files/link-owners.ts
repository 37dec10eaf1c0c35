import { lstatSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { BrineError, unlessCode } from '../errors/error.ts';

/** Too long a name must still throw: the kernel can follow a link whose whole path is too long to look at. */
function unlessDangling<T>(look: () => T): T | undefined {
  return unlessCode(['ENOENT', 'ENOTDIR', 'ELOOP'], look);
}

/** Who owns what `path` leads to, or else the folder that it would be made in. */
function ownerAt(path: string): number {
  return unlessDangling(() => statSync(path))?.uid ?? ownerAt(dirname(path));
}

export interface Link {
  readonly path: string;
  readonly target: string;
}

/** One for each state run in progress. */
const declared = new Set<() => readonly Link[]>();

/** During `work`, these links are followed whoever owns them, so long as they have these targets. */
export async function withDeclaredLinks<T>(
  links: () => readonly Link[],
  work: () => Promise<T>,
): Promise<T> {
  declared.add(links);
  try {
    return await work();
  } finally {
    declared.delete(links);
  }
}

const placeOf = (link: string): string | undefined =>
  unlessDangling(() => join(realpathSync.native(dirname(link)), basename(link)));

/** Whether a link is root's, this process's, or just what a state declares. */
export function isTrustedLink(link: string, uid: number, written = readlinkSync(link)): boolean {
  if (uid === 0 || uid === process.geteuid?.()) return true;
  // Targets are not normalised: `a/../b` leads wherever the link `a` says.
  const trimmed = (target: string): string => target.replace(/(?<=[^/])\/+$/, '');
  return [...declared]
    .flatMap((links) => links())
    .some(
      ({ path, target }) => trimmed(target) === trimmed(written) && placeOf(path) === placeOf(link),
    );
}

/**
 * Throws if a link on the way to `path` is another user's, and leads to something that is not.
 * Otherwise a user who makes `~/.bashrc` a link to `/etc/shadow` has root change that file for them.
 */
export function checkLinkOwners(path: string, seen = new Set<string>()): void {
  // With a final slash, even lstat follows a link.
  let step = (isAbsolute(path) ? path : resolve(path)).replace(/(?<=[^/])\/+$/, '');
  for (; step !== dirname(step); step = dirname(step)) {
    const link = step;
    const entry = unlessDangling(() => lstatSync(link, { throwIfNoEntry: false }));
    if (!entry?.isSymbolicLink()) continue;
    const folder = realpathSync.native(dirname(link));
    const place = join(folder, basename(link));
    if (seen.has(place)) continue;
    seen.add(place);
    const written = readlinkSync(link);
    // Not normalised, since `..` after a link is that link's parent only to the kernel.
    const target = isAbsolute(written) ? written : `${folder}/${written}`;
    if (!isTrustedLink(link, entry.uid, written) && ownerAt(target) !== entry.uid) {
      throw new BrineError(
        `${link} is a link of user ${entry.uid} to ${written}, which that user does not own, so it is not followed. If it is meant, declare it in this run with file.symlink, or give it to root, in its state or with: chown -h root ${link}`,
      );
    }
    checkLinkOwners(target, seen);
  }
}
