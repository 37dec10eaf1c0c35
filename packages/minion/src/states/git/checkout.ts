import { matchesGlob } from '@brine/common/text/glob.ts';
import { servesFor } from '../../host/git/address.ts';
import type { Git } from '../../host/git/git.ts';
import {
  commitOf,
  currentBranch,
  isDirty,
  refNames,
  remoteUrl,
} from '../../host/git/repository.ts';
import { short, type LatestArgs, type Refs, type Revision } from './revision.ts';
import type { Target } from './target.ts';

/** The state of a checkout, compared with the wanted revision. */
export interface Checkout {
  readonly head: string | undefined;
  readonly branch: string | undefined;
  readonly isCurrent: boolean;
  readonly dirty: boolean;
  /** The branch to check out first, if any. */
  readonly switchTo: { readonly name: string; readonly isNew: boolean } | undefined;
  /** The commit that the update starts from; undefined for a branch with none yet. */
  readonly base: string | undefined;
  readonly url: string | undefined;
  readonly urlIsRight: boolean;
  readonly hasCommit: boolean;
  /** Where the local copy of the remote's branch or tag points. */
  readonly copy: string | undefined;
  /** Whether the commit is here, and that copy names it. */
  readonly isFetched: boolean;
  readonly newTags: string[];
  readonly staleTags: string[];
}

async function compareTags(
  git: Git,
  args: LatestArgs,
  refs: Refs,
): Promise<Pick<Checkout, 'newTags' | 'staleTags'>> {
  const local = new Set(await refNames(git, 'tags'));
  const remote = [...refs.keys()].flatMap((ref) => /^refs\/tags\/([^^]+)$/.exec(ref)?.[1] ?? []);
  return {
    newTags: remote.filter(
      (tag) => args.fetch_tags && !local.has(tag) && matchesGlob(args.refspec_tag, tag),
    ),
    staleTags: [...local].filter((tag) => args.sync_tags && !refs.has(`refs/tags/${tag}`)),
  };
}

export async function inspect(
  { git, address }: Target,
  args: LatestArgs,
  refs: Refs,
  { kind, commit, upstream }: Revision,
): Promise<Checkout> {
  const copyRef = {
    branch: `refs/remotes/${upstream}`,
    tag: `refs/tags/${args.rev}`,
    head: commit,
    commit,
  }[kind];
  const [head, branch, dirty, url, copy, tags] = await Promise.all([
    commitOf(git, 'HEAD'),
    currentBranch(git),
    isDirty(git),
    remoteUrl(git, args.remote),
    commitOf(git, copyRef),
    compareTags(git, args, refs),
  ]);
  const name = args.branch === branch ? undefined : args.branch;
  const base = name === undefined ? head : await commitOf(git, `refs/heads/${name}`);
  const isFetched = copy?.startsWith(commit) ?? false;
  return {
    head,
    branch,
    isCurrent: head?.startsWith(commit) ?? false,
    dirty,
    switchTo: name === undefined ? undefined : { name, isNew: base === undefined },
    base,
    url,
    urlIsRight: servesFor(url, address),
    hasCommit: isFetched || (await commitOf(git, commit)) !== undefined,
    copy,
    isFetched,
    ...tags,
  };
}

/** Why an update needs `force_reset`. */
export function refusal({ dirty, base, switchTo }: Checkout, { commit }: Revision): string {
  const from = dirty && short(base) !== short(commit) ? `from ${short(base)} ` : '';
  const after = switchTo ? ` (after checking out local branch '${switchTo.name}')` : '';
  const why = dirty
    ? "there are uncommitted changes. Set 'force_reset' to True (or 'remote-changes') to force this update and discard these changes."
    : "this is not a fast-forward merge. Set 'force_reset' to True to force this update.";
  return `Repository would be updated ${from}to ${short(commit)}${after}, but ${why}`;
}
