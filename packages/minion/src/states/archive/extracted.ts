import { readdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import * as z from 'zod';
import { unlessMissing } from '@brine/common/errors/error.ts';
import type { TreeFile } from '@brine/common/trees/tree.ts';
import { dict, type Value } from '@brine/common/values/value.ts';
import {
  change,
  defineState,
  failed,
  unchanged,
  type Plan,
  type StateContext,
} from '../../define/define-state.ts';
import { namedPath } from '../../define/locks.ts';
import { splitWords } from '../../host/command.ts';
import {
  extract,
  guessFormat,
  loadFormat,
  trimmed,
  type FormatName,
} from '../../host/files/archive/extract.ts';
import {
  memberSchema,
  placesOf,
  type Member,
  type Place,
  type Reading,
} from '../../host/files/archive/members.ts';
import { hashFile } from '../../host/files/digest.ts';
import type { Entry } from '../../host/files/folders.ts';
import { Wanted } from '../../host/files/owner.ts';
import { setPermissions } from '../../host/files/permissions.ts';
import { entryAt, isFolder, statusOf } from '../../host/files/status.ts';
import { isRemote, redacted } from '../../host/network/web-address.ts';
import { StoredRecord } from '../../host/stored-record.ts';
import { chooseSource, thenRelease, type ChosenSource } from '../../sources/choose.ts';
import { nameIn } from '../../sources/download.ts';
import { LastSum } from './last-sum.ts';
import { checkArguments, parameters, type Extracted } from './parameters.ts';
import { hasOneTop, ownedEntries, survey, topsOf } from './survey.ts';

interface Job {
  readonly args: Extracted;
  readonly target: string;
  readonly source: ChosenSource;
  readonly format: FormatName;
  readonly members: readonly Member[];
  readonly places: ReadonlyMap<string, Place>;
  readonly wanted: Wanted;
  /** The archive's sum, if it is given or needed. */
  readonly sum: string | undefined;
  readonly lastSum: LastSum;
  readonly context: StateContext;
}

async function readingOf(
  args: Extracted,
  source: ChosenSource,
  { signal }: StateContext,
): Promise<Reading> {
  const path = resolve((await source.fetch()).path);
  return { ...args, path, options: splitWords(args.options ?? ''), signal };
}

/** Identifies an archive: a download by its hash, since each run may write a new file. */
function identityOf({ path }: TreeFile, downloaded: boolean): unknown {
  const { dev, ino, size, ctimeMs } = statSync(path);
  return downloaded ? hashFile(path, 'sha256') : [dev, ino, size, ctimeMs];
}

/** The list is kept, so that a run with nothing to do neither downloads nor unpacks the archive. */
async function findMembers(
  args: Extracted,
  source: ChosenSource,
  format: FormatName,
  context: StateContext,
): Promise<Member[]> {
  const identity = source.digest ?? identityOf(await source.fetch(), isRemote(source.address));
  const record = new StoredRecord(
    join(context.config.cachedir, 'archives'),
    [identity, format, args.options],
    z.array(memberSchema),
  );
  const known = record.read();
  if (known) return known;
  const members = await (await loadFormat(format)).list(await readingOf(args, source, context));
  await record.write(members);
  return members;
}

function misowned({ args, target, members, places, wanted }: Job): Pick<Entry, 'path' | 'stats'>[] {
  if (args.user === undefined && args.group === undefined) return [];
  const entries = [...ownedEntries(target, members, places, args.enforce_ownership_on)];
  return entries.filter(({ stats }) => wanted.differences(stats).size > 0);
}

/** True if any owner changed. */
function fixOwners(job: Job): true | undefined {
  const entries = misowned(job);
  for (const { path, stats } of entries) setPermissions(path, stats, job.wanted.permissions());
  return entries.length > 0 || undefined;
}

/** The paths to remove before extracting, and their description for `changes`. */
function clearing(
  { args, target, places }: Job,
  conflicts: string[],
): { paths: string[]; removed?: Value } {
  if (args.clean_parent) {
    const paths = unlessMissing(() => readdirSync(target))?.map((name) => join(target, name));
    return {
      paths: paths ?? [],
      removed: paths && `Directory ${join(target, '/')} was removed prior to the extraction`,
    };
  }
  const slashed = (name: string): string =>
    places.get(name)?.kind === 'folder' ? `${name}/` : name;
  const names = args.clean
    ? topsOf(places)
        .filter((name) => entryAt(join(target, name)))
        .map(slashed)
    : conflicts;
  const paths = names.map((name) => join(target, name));
  return { paths, removed: paths.length > 0 ? paths : undefined };
}

async function planExtraction(job: Job, conflicts: string[], reason: string): Promise<Plan> {
  const { args, target, source, members, context } = job;
  const reading = await readingOf(args, source, context);
  const [from, into] = [redacted(source.address), join(target, '/')];
  const comments = {
    would: `Archive ${from} would be extracted to ${into}${args.clean ? ', after cleaning destination path(s)' : ''}${reason}`,
    did: `${from} extracted to ${into}${reason}`,
  };
  return change(dict(), comments, async () => {
    const permissions = { uid: job.wanted.permissions().uid };
    const { paths: clear, removed } = clearing(job, conflicts);
    const created = args.clean_parent || !isFolder(target);
    const format = await loadFormat(job.format);
    const names = await extract({ format, reading, members, target, permissions, clear });
    if (job.sum) await job.lastSum.write(job.sum);
    const changes = dict({
      removed,
      'updated ownership': fixOwners(job),
      directories_created: created ? [into] : undefined,
      extracted_files: trimmed(names, args.trim_output, job.format === 'zip'),
    });
    return { changes };
  });
}

async function planJob(job: Job): Promise<Plan> {
  const { args, target, source, places, sum, lastSum } = job;
  if (places.size === 0) return failed(`No files were extracted from ${redacted(source.address)}`);
  if (args.enforce_toplevel && !hasOneTop(job.members)) {
    return failed(
      "Archive does not have a single top-level directory. To allow this archive to be extracted, set 'enforce_toplevel' to False.",
    );
  }
  const { anyMissing, conflicts } = survey(target, places);
  if (conflicts.length > 0 && !(args.force || args.clean || args.clean_parent)) {
    return failed(
      `The below paths (relative to ${join(target, '/')}) exist, but are the incorrect type. To remove them and proceed, set 'force' to True.\n\n- ${conflicts.join('\n- ')}`,
    );
  }
  if (anyMissing)
    return planExtraction(job, conflicts, ', due to absence of one or more files/dirs');
  if (args.overwrite) return planExtraction(job, [], '');
  if (args.source_hash_update && sum) {
    if ((lastSum.read() ?? sum) !== sum)
      return planExtraction(job, [], ', due to source_hash update');
    if (!job.context.config.test) await lastSum.write(sum);
  }
  const did = 'All files in archive are already present';
  if (misowned(job).length === 0) return unchanged(did);
  const would = `${did}. Ownership would be updated on one or more files/directories.`;
  return change(dict({ 'updated ownership': true }), { would, did }, () => void fixOwners(job));
}

export const extracted = defineState({
  summary:
    'Unpack a tar or zip archive into a folder, unless all its files are already there. Their content is not compared.',
  args: parameters,
  differences: [
    'An archive with `..`, an absolute name or a member beneath a link is refused. Salt can write outside the target.',
    '`source_hash_update` unpacks a new archive also without `source_hash`, with a new `source`, or after the cache is emptied. Salt does not.',
    "A dry run with `force` changes nothing. Salt's removes files.",
    "A dry run with an unknown user reports a pending change, since an earlier state may add the user. Salt's fails.",
    '`user` is applied even if the archive lists no folders. Salt may then ignore it.',
    'The names in a zip are read as UTF-8. Salt reads them as CP437 if the zip lacks the UTF-8 flag.',
    "For a zip with `options`, `extracted_files` lists the members' names. Salt lists the lines that `unzip` prints.",
  ],
  locks: namedPath,
  async plan(args, context) {
    checkArguments(args);
    if (args.if_missing && statusOf(args.if_missing))
      return unchanged(`Path ${args.if_missing} exists`);
    const target = resolve(args.name);
    const source = await chooseSource(context, {
      ...args,
      keep_source: args.keep_source && args.keep,
    });
    const format = args.archive_format ?? guessFormat(nameIn(source.address));
    if (args.password && format !== 'zip')
      return failed("The 'password' argument is only supported for zip archives");
    const lastSum = new LastSum(context, target, source.address);
    const skips = args.skip_files_list_verify && isFolder(target);
    if (skips && source.digest && lastSum.read() === source.digest.sum) {
      return unchanged(
        `Archive ${redacted(source.address)} existing source sum is the same as the expected one and skip_files_list_verify argument was set to True. Extraction is not needed`,
      );
    }
    const members = await findMembers(args, source, format, context);
    const [places, wanted] = [placesOf(members), await Wanted.of(args)];
    const sum =
      source.digest?.sum ??
      (args.source_hash_update ? hashFile((await source.fetch()).path, 'sha256') : undefined);
    const job = { args, target, source, format, members, places, wanted, sum, lastSum, context };
    return thenRelease(await planJob(job), source);
  },
});
