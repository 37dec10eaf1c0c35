import { constants, lstatSync, readlinkSync, statSync, type Stats } from 'node:fs';
import { homedir } from 'node:os';
import { unlessUnreachable } from '@brine/common/errors/error.ts';

/** `stat`, or undefined if the path leads nowhere. */
export function statusOf(path: string): Stats | undefined {
  return unlessUnreachable(() => statSync(path, { throwIfNoEntry: false }));
}

/** `lstat`, or undefined if there is no such entry. */
export function entryAt(path: string): Stats | undefined {
  return unlessUnreachable(() => lstatSync(path, { throwIfNoEntry: false }));
}

export const isFile = (path: string): boolean => statusOf(path)?.isFile() ?? false;
export const isFolder = (path: string): boolean => statusOf(path)?.isDirectory() ?? false;
export const isLink = (path: string): boolean => entryAt(path)?.isSymbolicLink() ?? false;

export function linkTarget(path: string): string | undefined {
  return isLink(path) ? readlinkSync(path) : undefined;
}

export const permissionsOf = (stats: Stats): number => stats.mode & 0o7777;

export const modeText = (mode: number): string => mode.toString(8).padStart(4, '0');

export function expandHome(path: string): string {
  return path.replace(/^~(?=\/|$)/, () => homedir());
}

const TYPES = new Map([
  [constants.S_IFDIR, { name: 'dir', letter: 'd' }],
  [constants.S_IFLNK, { name: 'link', letter: 'l' }],
  [constants.S_IFCHR, { name: 'char', letter: 'c' }],
  [constants.S_IFBLK, { name: 'block', letter: 'b' }],
  [constants.S_IFIFO, { name: 'pipe', letter: 'p' }],
  [constants.S_IFSOCK, { name: 'socket', letter: 's' }],
]);

/** An entry's type, by Salt's name for it and by find(1)'s letter. */
export function typeOf({ mode }: Stats): { name: string; letter: string } {
  return TYPES.get(mode & constants.S_IFMT) ?? { name: 'file', letter: 'f' };
}
