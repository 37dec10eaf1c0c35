import { posix } from 'node:path';
import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { parentsOf } from '../folders.ts';

export const memberSchema = z.object({
  /** As the archive has it, without a final slash. */
  name: z.string(),
  kind: z.enum(['file', 'folder', 'link']),
  /** The target of a hard link. */
  sameAs: z.string().optional(),
});

export type Member = z.output<typeof memberSchema>;

/** A path that extracting the archive creates. */
export interface Place {
  readonly kind: Member['kind'];
  /** False for a folder that has no entry of its own, and is only implied by its contents. */
  readonly listed: boolean;
}

/** How an archive is to be read. */
export interface Reading {
  readonly path: string;
  /** Arguments for `tar` or `unzip`. */
  readonly options: readonly string[];
  readonly password?: string | undefined;
  /** False to give a zip's files the usual mode, and not their own. */
  readonly extract_perms?: boolean;
  readonly signal?: AbortSignal | undefined;
}

export interface ArchiveFormat {
  list(reading: Reading): Promise<Member[]>;
  /** Unpacks into an empty folder, and gives the names to report. */
  unpack(reading: Reading, members: readonly Member[], folder: string): Promise<string[]>;
  /** Whether the options say that files already in place are to stay. */
  keepsExisting(options: readonly string[]): boolean;
}

const normal = (name: string): string => posix.normalize(name).replace(/\/$/, '');

/** The places by relative path, parents first. Throws if a member could escape the target. */
export function placesOf(members: readonly Member[]): Map<string, Place> {
  const links = new Set(
    members.filter(({ kind }) => kind === 'link').map(({ name }) => normal(name)),
  );
  const escapes = (name: string): boolean =>
    name.startsWith('/') ||
    name.split('/').includes('..') ||
    [...parentsOf(normal(name))].some((parent) => links.has(parent));
  const places = new Map<string, Place>();
  for (const { name, kind, sameAs = '' } of members) {
    if (escapes(name) || escapes(sameAs)) {
      throw new BrineError(
        `The archive's member '${name}' could lead outside the target; nothing was extracted`,
      );
    }
    for (const parent of [...parentsOf(normal(name))].reverse()) {
      if (!places.has(parent)) places.set(parent, { kind: 'folder', listed: false });
    }
    places.set(normal(name), { kind, listed: true });
  }
  places.delete('.');
  return places;
}
