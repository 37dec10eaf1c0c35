import { remembered } from '@brine/common/values/remember.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { flagsFor } from '../../host/flags.ts';
import { gitWord, type Git } from '../../host/git/git.ts';
import { commaList, off } from '../../host/parameters.ts';
import { reader, writer, opts } from './in-repository.ts';

const word = gitWord.optional();
const given = (...words: (string | undefined)[]): string[] =>
  words.filter((one) => one !== undefined);

const STATUS_NAMES = new Map([
  ['M', 'modified'],
  ['A', 'new'],
  ['D', 'deleted'],
  ['??', 'untracked'],
]);

export const status = reader(
  'Return the changed files of a working tree, in the lists `modified`, `new`, `deleted` and `untracked`.',
  {},
  async (git) => {
    const found = new Map<string, string[]>();
    const listing = await git.run('status', '-z', '--porcelain');
    // The entry of a rename or a copy ends with the old name.
    for (const [whole] of listing.matchAll(/([RC].|.[RC]) [^\0]*\0[^\0]*\0|[^\0]+\0/g)) {
      const entry = whole.slice(0, whole.indexOf('\0'));
      const code = entry.slice(0, 2).trim();
      remembered(found, STATUS_NAMES.get(code) ?? code, () => []).push(entry.slice(3));
    }
    return new Dict(found);
  },
);

async function shortIds(git: Git): Promise<Map<string, string>> {
  const format = '--format=%(refname) %(objectname:short) %(symref)';
  const listing = await git.run('for-each-ref', format, 'refs/heads', 'refs/remotes', 'refs/tags');
  return new Map(
    Array.from(listing.matchAll(/^(\S+) (\S+) $/gm), ([, ref = '', id = '']) => [ref, id]),
  );
}

function describeFetch(before: Map<string, string>, after: Map<string, string>): Dict {
  const added = new Map<string, string[]>();
  const updated = new Map<string, Dict>();
  for (const [ref, id] of after) {
    const old = before.get(ref);
    if (old === id) continue;
    const kind = ref.startsWith('refs/tags/') ? 'tags' : 'branches';
    const name = ref.replace(/^refs\/(remotes\/)?[^/]+\//, '');

    if (old === undefined) remembered(added, `new ${kind}`, () => []).push(name);
    else remembered(updated, `updated ${kind}`, dict).set(name, dict({ old, new: id }));
  }
  return new Dict([...added, ...updated]);
}

export const fetch = writer(
  'Run `git fetch`, and return the branches and tags that are new or updated.',
  {
    remote: word.describe("The remote to fetch from. Without it, git's default."),
    force: off.describe('Update a local ref even if that is not a fast-forward.'),
    refspecs: takes(
      'list, or text with commas',
      commaList(gitWord).default([]).describe('What to fetch from `remote`, such as `main`.'),
    ),
    opts,
  },
  async (git, { remote, force, refspecs, opts: own }) => {
    const before = await shortIds(git);
    const flags = [...flagsFor({ '--force': force }), ...own];
    await git.connect('fetch', ...flags, ...given(remote), ...refspecs);
    return describeFetch(before, await shortIds(git));
  },
);

export const checkout = writer(
  'Run `git checkout`, and return its standard output.',
  {
    rev: word.describe('The branch, tag or commit to check out.'),
    force: off.describe('Discard uncommitted changes that are in the way.'),
    opts,
  },
  (git, args) =>
    git.connect(
      'checkout',
      ...flagsFor({ '--force': args.force }),
      ...args.opts,
      ...given(args.rev),
    ),
);

export const pull = writer(
  'Run `git pull`, and return its standard output.',
  { opts },
  (git, args) => git.connect('pull', ...args.opts),
);

export const reset = writer(
  'Run `git reset`, and return its standard output. Give the mode and revision in `opts`.',
  { opts },
  (git, args) => git.connect('reset', ...args.opts),
);

export const merge = writer(
  'Run `git merge`, and return its standard output.',
  { rev: word.describe('The branch, tag or commit to merge into the current branch.'), opts },
  (git, args) => git.connect('merge', ...args.opts, ...given(args.rev)),
);

export const push = writer(
  'Run `git push`, and return its standard output.',
  {
    remote: word.describe("The remote to push to. Without it, git's default."),
    ref: word.describe('The branch, tag or refspec to push. It needs `remote`.'),
    opts,
  },
  (git, args) => git.connect('push', ...args.opts, ...given(args.remote, args.ref)),
);

export const add = writer(
  'Stage a file with `git add`, and return its standard output.',
  { filename: scalarText.describe('The file or folder to stage, relative to `cwd`.'), opts },
  (git, args) => git.run('add', '--verbose', ...args.opts, '--', args.filename),
);

export const commit = writer(
  'Run `git commit`, and return its standard output.',
  {
    message: scalarText.describe('The commit message.'),
    opts,
    filename: scalarText
      .optional()
      .describe('Commit only this file, rather than all that is staged.'),
  },
  (git, args) => git.run('commit', '-m', args.message, ...args.opts, '--', ...given(args.filename)),
);

export const branch = writer(
  'Create a branch with `git branch`, or with `opts` delete or rename one. It returns True.',
  { name: word.describe('The branch to act on.'), opts },
  async (git, args) => {
    await git.run('branch', ...args.opts, ...given(args.name));
    return true;
  },
);

export const submodule = writer(
  'Run `git submodule`, and return its standard output.',
  { command: gitWord.describe('Its subcommand, such as `update` or `status`.'), opts },
  (git, args) => git.connect('submodule', args.command, ...args.opts),
);
