// Removing empty folders.
import { rmdirSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { isExpected, messageOf } from '@brine/common/errors/error.ts';
import { checkLinkOwners } from '@brine/common/files/link-owners.ts';
import { whole } from '@brine/common/values/schemas.ts';
import { unlessBlank } from '../parameters.ts';
import { walk } from './folders.ts';
import { isLink } from './status.ts';

const DAY_MILLISECONDS = 86_400_000;

export const NOT_EMPTY = 'Directory not empty';

export const olderThan = unlessBlank(whole).describe(
  'Remove only folders that have not been modified for this many days. Removing a folder modifies the one above it, which therefore stays.',
);

export interface Pruning {
  /** Each folder comes before the one that holds it. */
  readonly deleted: string[];
  /** Each folder that cannot be removed, with the reason. */
  readonly errors: [string, string][];
}

/** What removing `top`, and with `recurse` the folders under it, would come to. */
export function surveyPruning(top: string, recurse: boolean, days = 0): Pruning {
  checkLinkOwners(top);
  const root = resolve(top);
  const limit = Date.now() - days * DAY_MILLISECONDS;
  const entries = [{ path: root, stats: statSync(root) }, ...walk(root, recurse ? Infinity : 1)];
  const [occupied, modified] = [new Set<string>(), new Set<string>()];
  const found: Pruning = { deleted: [], errors: [] };
  for (const { path, stats } of entries.reverse()) {
    const isYoung = days > 0 && (stats.mtimeMs >= limit || modified.has(path));
    const isDue = stats.isDirectory() && (recurse || path === root) && !isYoung;
    const isLinked = path === root && isLink(root);
    const goes = isDue && !occupied.has(path) && !isLinked;
    if (goes) found.deleted.push(path);
    else if (isDue)
      found.errors.push([path, occupied.has(path) ? NOT_EMPTY : `${path} is a symbolic link`]);
    (goes ? modified : occupied).add(dirname(path));
  }
  return found;
}

/** Removes the folders of a survey, and gives what really happened. */
export function prune(survey: Pruning): Pruning {
  const done: Pruning = { deleted: [], errors: [...survey.errors] };
  for (const path of survey.deleted) {
    try {
      rmdirSync(path);
      done.deleted.push(path);
    } catch (error) {
      if (!isExpected(error)) throw error;
      done.errors.push([path, messageOf(error)]);
    }
  }
  return done;
}
