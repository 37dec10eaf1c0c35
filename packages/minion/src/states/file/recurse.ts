import { dirname, join, posix, resolve } from 'node:path';
import { BrineError, isExpected, messageOf } from '@brine/common/errors/error.ts';
import { linkEnd } from '@brine/common/files/atomic-write.ts';
import { isWithin } from '@brine/common/files/is-within.ts';
import { isTrustedLink } from '@brine/common/files/link-owners.ts';
import { CHANGED_WHILE_COPIED, readFolder } from '@brine/common/files/read-folder.ts';
import { unsupported, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import { anyValue, flag, oneOrMany, scalarText, whole } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import {
  change,
  defineState,
  failed,
  unchanged,
  type Applied,
  type Plan,
  type Settled,
  type StateContext,
} from '../../define/define-state.ts';
import { makeFolders, parentsOf, removePath } from '../../host/files/folders.ts';
import { Wanted, withDefaultOwner } from '../../host/files/owner.ts';
import {
  anyPath,
  modeOrKeep,
  optionalMode,
  windowsParameters,
} from '../../host/files/parameters.ts';
import { pathPatterns } from '../../host/files/path-patterns.ts';
import { entryAt, isFolder, statusOf } from '../../host/files/status.ts';
import { notFound } from '../../sources/choose.ts';
import { forgetTreeFile } from '../../sources/fetch.ts';
import { refuseOwnTemplate, renderFile } from '../../sources/template.ts';
import { planAttributes } from './attributes.ts';
import { findStale, noteCopied } from './clean.ts';
import { fixesFor, planFixes, planNewFolder } from './directory.ts';
import { planSymlink } from './links.ts';
import { ownVariables } from './managed.ts';
import {
  attributeParameters,
  ownerOf,
  ownerParameters,
  requireAbsolute,
  strayArguments,
  templateParameters,
  templateVariables,
  writeParameters,
} from './parameters.ts';
import { findSourceFolder, type TreeFile, type SourceFolder } from './recurse-source.ts';
import { planNewFile, planWholeFile } from './whole-file.ts';

const parameters = {
  name: anyPath.describe(
    'The absolute path of the folder to copy into. It is created if it is missing.',
  ),
  source: oneOrMany(scalarText).describe(
    'The `salt://` address of the folder to copy. Of a list, the first that exists is used, unless `merge` is True.',
  ),
  clean: flag
    .default(false)
    .describe(
      "Remove everything that this state does not copy, including files that `include_pat` or `maxdepth` leaves out. It spares what `exclude_pat` matches, and what the `file` states in this state's `require` manage.",
    ),
  ...ownerParameters,
  dir_mode: optionalMode.describe("The mode of the folders, such as `'0755'`."),
  file_mode: modeOrKeep.describe(
    "The mode of the files, such as `'0644'`. `keep` gives each the mode of its source.",
  ),
  sym_mode: optionalMode.describe(
    'The mode of any folder that is created only to hold a link. A link has no mode of its own.',
  ),
  mode: anyValue.optional().describe('Giving it fails the state. Use `file_mode` and `dir_mode`.'),
  ...templateParameters,
  ...writeParameters,
  replace: flag
    .default(true)
    .describe(
      'With False, existing files keep their content, and only their owner and mode are managed.',
    ),
  include_empty: flag.default(false).describe("Also create the source's empty folders."),
  include_pat: pathPatterns.describe(
    'Copy only the paths that match, relative to the source: globs, or regular expressions after `E@`.',
  ),
  exclude_pat: pathPatterns.describe(
    'Neither copy nor clean the paths that match. It has the form of `include_pat`, and wins over it.',
  ),
  maxdepth: whole
    .optional()
    .describe(
      'How many levels of subfolders to copy. With 0, only the files directly in the source are copied.',
    ),
  keep_symlinks: flag
    .default(false)
    .describe("Copy the source's symbolic links as links, rather than copy what they lead to."),
  force_symlinks: flag
    .default(false)
    .describe('With `keep_symlinks`, replace a file or folder that is where a link belongs.'),
  follow_symlinks: flag
    .default(true)
    .describe(
      "Where a file's destination is a symbolic link, write to the file that it leads to. With False, the link is replaced by a file.",
    ),
  keep_source: flag
    .default(true)
    .describe(
      "Keep the fetched files in the minion's cache. With False they are removed after use.",
    ),
  merge: flag
    .default(false)
    .describe(
      'Combine all the folders in `source`. Where several have the same path, the earliest wins.',
    ),
  new_file_diff: flag
    .default(false)
    .describe('Show the content of each new file as a diff, in place of the words `New file`.'),
  ...attributeParameters,
  signature: unsupported,
  signed_by_any: unsupported,
  signed_by_all: unsupported,
  ...windowsParameters,
  user: ownerParameters.user.describe(
    'The user who should own the copied files and folders. Without it, existing ones keep their owner.',
  ),
  group: ownerParameters.group.describe(
    'The group of the copied files and folders. Without it, existing ones keep their group.',
  ),
  template: templateParameters.template.describe(
    'Render every text file as a template, with `jinja` or `py`. Binary files are copied as they are.',
  ),
  makedirs: writeParameters.makedirs.describe('Ignored. Missing folders are always created.'),
};

type Recurse = Arguments<typeof parameters>;

/** One run of the state. */
interface Job {
  readonly args: Recurse;
  readonly root: string;
  readonly source: SourceFolder;
  /** With the folders' mode. */
  readonly wanted: Wanted;
  readonly context: StateContext;
}

/** Turns one path's error into a failed plan, so that the other paths are still managed. */
async function orFailed<T>(work: () => T | Promise<T>): Promise<T | Settled> {
  try {
    return await work();
  } catch (error) {
    if (isExpected(error)) return failed(messageOf(error));
    throw error;
  }
}

/** Without this, the copy's owner could plant a link, and have root overwrite any file. */
function refuseForeignLinks(path: string, { root }: Job): void {
  for (const step of [path, ...parentsOf(path)]) {
    if (step === root) return;
    const entry = entryAt(step);
    const foreign = entry?.isSymbolicLink() && !isTrustedLink(step, entry.uid);
    if (foreign && !isWithin(linkEnd(root), linkEnd(step))) {
      throw new BrineError(`${step} is another user's link that leads out of ${root}`);
    }
  }
}

function planFolder(path: string, job: Job): Plan {
  const { args, wanted } = job;
  refuseForeignLinks(path, job);
  if (isFolder(path)) return planFixes(path, fixesFor(path, wanted));
  if (!entryAt(path)) return planNewFolder(path, wanted, true);
  if (args.clean) return planNewFolder(path, wanted, true, () => removePath(path));
  return failed(`Specified location ${path} exists and is a file`);
}

async function planFile(relative: string, origin: TreeFile, job: Job): Promise<Plan> {
  const { args, context } = job;
  const { template, file_mode } = args;
  const name = join(job.root, relative);
  refuseForeignLinks(args.follow_symlinks ? name : dirname(name), job);
  const address = `salt://${origin.name}?saltenv=${origin.saltenv}`;
  const found = await context.tree.find(origin.saltenv, origin.name);
  if (!found) throw notFound(context, address);
  if (!args.keep_source) forgetTreeFile(context, origin.saltenv, origin.name);
  const wanted = job.wanted.withMode(file_mode === 'keep' ? found.mode : file_mode);
  const file = { ...args, name, wanted, makedirs: true, fromSource: true };
  if (!args.replace && statusOf(name)) return planWholeFile({ ...file, body: undefined }, context);
  if (template) refuseOwnTemplate(found, name, args.follow_symlinks);
  const body = template
    ? await renderFile(context, found, {
        template,
        variables: templateVariables(
          args,
          strayArguments(context, parameters),
          ownVariables(name, address, { ...wanted.given, attrs: args.attrs }, context),
        ),
      })
    : found;
  if (!args.clean || !isFolder(name)) return planWholeFile({ ...file, body }, context);
  return planNewFile({ ...file, body }, name, context, () => removePath(name));
}

/** The plan for each path, folders first. */
async function planPaths(job: Job): Promise<Map<string, Plan>> {
  const { args, root, source } = job;
  const plans = new Map<string, Plan>();
  const folders = new Set([...source.folders, ...Array.from(source.files.keys(), dirname)]);
  for (const path of [...folders].map((folder) => join(root, folder)).sort()) {
    plans.set(path, await orFailed(() => planFolder(path, job)));
  }
  const wanted = await Wanted.of(await withDefaultOwner({ ...ownerOf(args), mode: args.sym_mode }));
  for (const [relative, target] of source.links) {
    const name = join(root, relative);
    const plan = await orFailed(() => {
      refuseForeignLinks(dirname(name), job);
      return planSymlink({ name, target, wanted, makedirs: true, force: args.force_symlinks });
    });
    plans.set(name, plan);
  }
  for (const [relative, origin] of source.files) {
    const file = { ...args, name: join(root, relative) };
    const plan = await orFailed(async () =>
      planAttributes(await planFile(relative, origin, job), file, job.context),
    );
    plans.set(file.name, plan);
  }
  return plans;
}

const sections = (comments: Iterable<readonly [string, string]>): string =>
  Array.from(comments, ([title, text]) => `#### ${title} ####\n${text}`)
    .join('\n\n')
    .trim();

async function applyAll(job: Job, plans: Map<string, Plan>, stale: string[]): Promise<Applied> {
  const { root, wanted } = job;
  const permissions = wanted.permissions();
  // Salt reports a new top folder only in a dry run.
  const madeRoot = !isFolder(root);
  if (madeRoot) plans.delete(root);
  makeFolders(root, permissions);
  const [changes, faults] = [new Dict(), new Map<string, string>()];
  for (const [path, plan] of plans) {
    const done = plan.kind === 'change' ? await orFailed(() => plan.apply()) : plan;
    if (done?.result !== false) changes.set(path, done?.changes ?? plan.changes);
    else {
      faults.set(path, done.comment ?? '');
      if (done.changes?.size) changes.set(path, done.changes);
    }
  }
  if (await job.source.changed()) faults.set(root, `The source ${CHANGED_WHILE_COPIED}`);
  else if (stale.length > 0) {
    for (const path of stale) removePath(path);
    changes.set('removed', stale);
  }
  if (madeRoot && changes.size === 0) changes.set(root, dict({ directory: 'new' }));
  return faults.size > 0 ? { changes, result: false, comment: sections(faults) } : { changes };
}

export const recurse = defineState({
  summary:
    'Keep a copy of a whole folder of the state tree, optionally with each file rendered as a template.',
  args: parameters,
  differences: [
    "A file fails if its path goes through another user's link that leads out of the folder. Salt writes through the link.",
    'With `keep_symlinks`, only the link is made. Salt also writes through the link, and may fail.',
    '`clean` spares excluded and required files as it does in `file.directory`. Salt removes some of those.',
  ],
  reloadsModules: true,
  async plan(args, context) {
    if (args.mode !== undefined) {
      return failed(
        "'mode' is not allowed in 'file.recurse'. Please use 'file_mode' and 'dir_mode'.",
      );
    }
    requireAbsolute(args.name);
    const root = resolve(args.name);
    if (entryAt(root) && !isFolder(root))
      return failed(`The path ${root} exists and is not a directory`);
    const wanted = await Wanted.of({ ...ownerOf(args), mode: args.dir_mode });
    const { job, all } = await readFolder(
      args.source.join(', '),
      () => findSourceFolder(context, args),
      async (source) => {
        const attempt = { args, root, source, wanted, context };
        return { job: attempt, all: await planPaths(attempt) };
      },
    );
    noteCopied(root, all.keys(), context);
    const found = args.clean ? findStale(root, all.keys(), args.exclude_pat, context) : undefined;
    // A folder that becomes a file or link goes whole. Its old paths would lead through the link.
    const isLeaf = (name: string): boolean =>
      job.source.files.has(name) || job.source.links.has(name);
    const stale = (found?.outermost ?? []).filter(
      (path) => ![...parentsOf(posix.relative(root, path))].some(isLeaf),
    );
    const plans = new Map([...all].filter(([, plan]) => plan.kind === 'change' || !plan.result));
    const notes = new Map(
      Array.from(plans, ([path, plan]) => [
        path,
        plan.kind === 'change' ? plan.would : plan.comment,
      ]),
    );
    if (stale.length > 0) notes.set('removed', stale.join('\n'));
    const pending = [...plans].filter(([, plan]) => plan.kind === 'change');
    if (pending.length === 0 && stale.length === 0 && isFolder(root)) {
      return plans.size > 0
        ? failed(sections(notes))
        : unchanged(`The directory ${args.name} is in the correct state`);
    }
    const changes = new Dict(pending.map(([path, plan]) => [path, plan.changes]));
    const comments = {
      would: sections(notes) || `${root} will be created`,
      did: `Recursively updated ${args.name}`,
      fails: pending.length < plans.size,
    };
    return change(changes, comments, () => applyAll(job, plans, stale));
  },
});
