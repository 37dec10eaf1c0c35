import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { whole } from '@brine/common/values/schemas.ts';
import { Float } from '@brine/common/values/value.ts';
import type { StateContext } from '../../define/define-state.ts';
import { gitWord, type Git } from '../../host/git/git.ts';
import { currentBranch, upstreamOf } from '../../host/git/repository.ts';
import { off, on, unlessBlank } from '../../host/parameters.ts';
import { refuseAmbiguous } from '../unquoted-version.ts';
import type { Steps } from './steps.ts';
import { targetParameters } from './target.ts';

export const latestArgs = {
  ...targetParameters,
  rev: gitWord
    .default('HEAD')
    .describe(
      "The branch, tag or commit to be at. `HEAD` follows the remote's default branch. Quote a version such as `'1.10'`.",
    ),
  branch: unlessBlank(gitWord).describe(
    'The local branch to check out and move to `rev`. It is created if need be. Without it, the branch that is checked out is moved.',
  ),
  update_head: on.describe(
    'With False, an existing clone is fetched, but its files stay at their commit.',
  ),
  force_checkout: off.describe(
    'Discard uncommitted changes in order to switch to `branch`. It needs `force_reset` too.',
  ),
  force_clone: off.describe('If `target` holds files but no repository, delete them and clone.'),
  force_fetch: off.describe('Fetch even if a branch of the remote has been rewritten.'),
  force_reset: z
    .union([z.literal('remote-changes'), off], "expected True, False or 'remote-changes'")
    .describe(
      'True discards local commits and uncommitted changes in order to reach `rev`. `remote-changes` does so only if the clone is not at `rev` already. Without either, an update that is not a clean fast-forward fails.',
    ),
  submodules: off.describe('Also initialise and update the submodules.'),
  bare: off.describe(
    'Keep a bare repository, which has no working tree. It cannot be combined with `rev`.',
  ),
  mirror: off.describe(
    "Keep a bare repository that mirrors all the remote's refs. It cannot be combined with `rev`.",
  ),
  remote: gitWord
    .default('origin')
    .describe('The name of the remote in the clone. Its address is kept equal to `name`.'),
  fetch_tags: on.describe(
    "Fetch all the remote's tags, and not only those on the fetched branches.",
  ),
  sync_tags: on.describe('Delete the local tags that the remote does not have.'),
  depth: unlessBlank(whole).describe(
    'Make a new clone shallow, with this many commits. `rev` must then name a branch or tag.',
  ),
  refspec_branch: gitWord
    .default('*')
    .describe(
      'Which branches an update fetches: a name, or a pattern with one `*`. It needs `fetch_tags`.',
    ),
  refspec_tag: gitWord
    .default('*')
    .describe(
      'Which tags an update fetches: a name, or a pattern with one `*`. It needs `fetch_tags`.',
    ),
};
export type LatestArgs = Arguments<typeof latestArgs>;
export type Refs = ReadonlyMap<string, string>;

/** What `rev` stands for on the remote. */
export interface Revision {
  readonly kind: 'head' | 'branch' | 'tag' | 'commit';
  /** For the kind `commit` it may be abbreviated. */
  readonly commit: string;
  /** The branch to track: empty for none, and undefined to leave it. */
  readonly upstream?: string;
  readonly label: string;
}

export const short = (commit: string | undefined): string => commit?.slice(0, 7) ?? 'None';
export const looksLikeCommit = (rev: string): boolean => /^[\da-f]{4,64}$/i.test(rev);

/** Undefined for the HEAD of an empty repository. */
export function findRevision(refs: Refs, rev: string, remote: string): Revision | undefined {
  const head = refs.get('HEAD');
  const branch = refs.get(`refs/heads/${rev}`);
  const tag = refs.get(`refs/tags/${rev}^{}`) ?? refs.get(`refs/tags/${rev}`);
  const upstream = `${remote}/${rev}`;
  if (rev === 'HEAD')
    return head ? { kind: 'head', commit: head, label: `remote HEAD (${short(head)})` } : undefined;
  if (branch)
    return { kind: 'branch', commit: branch, upstream, label: `${upstream} (${short(branch)})` };
  if (tag) return { kind: 'tag', commit: tag, upstream: '', label: `${rev} (${short(tag)})` };
  const commit = rev.toLowerCase();
  if (looksLikeCommit(rev)) return { kind: 'commit', commit, upstream: '', label: short(commit) };
  throw new BrineError(`No revision matching '${rev}' exists in the remote repository`);
}

/** Rejects an unquoted `rev` such as 1.10 if it is ambiguous. `list` returns the full refs. */
export async function checkUnquotedRev(
  { declaration }: StateContext,
  list: () => Iterable<string> | Promise<Iterable<string>>,
): Promise<void> {
  const rev = declaration.get('rev');
  if (!(rev instanceof Float)) return;
  const names = Array.from(await list(), (ref) =>
    ref.replace(/^refs\/(heads|tags|remotes\/[^/]+)\//, ''),
  );
  refuseAmbiguous('rev', rev, names);
}

export function refspecsFor(remote: string, branches = '*', tags = '*'): string[] {
  return [
    `refs/heads/${branches}:refs/remotes/${remote}/${branches}`,
    `+refs/tags/${tags}:refs/tags/${tags}`,
  ];
}

/** What must happen to a branch's upstream, as in "Tracking branch was …"; undefined if nothing. */
export async function trackingStep(
  git: Git,
  branch: string | undefined,
  { upstream }: Revision,
): Promise<string | undefined> {
  if (branch === undefined || upstream === undefined) return undefined;
  const current = await upstreamOf(git, branch);
  if (current === upstream) return undefined;
  return upstream ? `${current ? 'updated' : 'set'} to ${upstream}` : 'unset';
}

export async function track(git: Git, revision: Revision, steps: Steps): Promise<void> {
  const step = await trackingStep(git, await currentBranch(git), revision);
  if (!step) return;
  await git.run(
    'branch',
    revision.upstream ? `--set-upstream-to=${revision.upstream}` : '--unset-upstream',
  );
  steps.done.push(`Tracking branch was ${step}`);
}
