import { BrineError } from '@brine/common/errors/error.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { dict } from '@brine/common/values/value.ts';
import { defineState, unchanged, type Plan } from '../../define/define-state.ts';
import { noPaths } from '../../define/locks.ts';
import { flagsFor } from '../../host/flags.ts';
import { servesFor } from '../../host/git/address.ts';
import { gitWord } from '../../host/git/git.ts';
import {
  commitOf,
  isDirty,
  remoteRefs,
  remoteUrl,
  setRemote,
  submodulesLag,
  updateSubmodules,
} from '../../host/git/repository.ts';
import { off, on } from '../../host/parameters.ts';
import { checkUnquotedRev, findRevision, looksLikeCommit, refspecsFor } from './revision.ts';
import { explained, planSteps, planIfUnready, type Steps } from './steps.ts';
import { Target, targetParameters } from './target.ts';

const detachedArgs = {
  ...targetParameters,
  rev: gitWord.describe(
    "The branch, tag or commit to check out. Quote a version such as `'1.10'`.",
  ),
  remote: gitWord
    .default('origin')
    .describe('The name of the remote in the clone. Its address is kept equal to `name`.'),
  force_clone: off.describe('If `target` holds files but no repository, delete them and clone.'),
  force_checkout: off.describe('Discard uncommitted changes that are in the way of the checkout.'),
  fetch_remote: on.describe(
    'Fetch if `rev` is unknown here or has moved on the remote. With False, an existing clone uses only what it has.',
  ),
  hard_reset: off.describe('Discard uncommitted changes, even if the clone is already at `rev`.'),
  submodules: off.describe('Also initialise and update the submodules.'),
};
type Args = Arguments<typeof detachedArgs>;

const IN_PLACE = 'Already checked out at correct revision';

async function localCommit({ git }: Target, { rev, remote }: Args): Promise<string | undefined> {
  return (
    (await commitOf(git, `refs/remotes/${remote}/${rev}`)) ??
    (await commitOf(git, `refs/tags/${rev}`)) ??
    (looksLikeCommit(rev) ? commitOf(git, rev) : undefined)
  );
}

/** `old` is undefined in a new clone, which has no files yet. */
async function checkOut(
  target: Target,
  args: Args,
  old: string | undefined,
  steps: Steps,
): Promise<void> {
  const { git, path } = target;
  const commit = await localCommit(target, args);
  if (!commit) throw new BrineError(`Revision '${args.rev}' does not exist`);
  if (args.hard_reset && old) {
    await git.connect('reset', '--hard', 'HEAD');
    steps.done.push('Repository was reset to HEAD before checking out revision');
  }
  if (commit === old) steps.done.push(IN_PLACE);
  else {
    const force = flagsFor({ '--force': args.force_checkout });
    await git.connect('checkout', ...force, '--detach', commit, '--');
    steps.done.push(`Commit ID ${commit} was checked out at ${path}`);
    steps.changes.set('HEAD', dict({ old: old ?? null, new: commit }));
  }
  if (!args.submodules) return;
  await updateSubmodules(git);
  steps.done.push('Submodules were updated');
}

async function needsFetch(target: Target, args: Args, known: string | undefined): Promise<boolean> {
  if (!args.fetch_remote || known?.startsWith(args.rev.toLowerCase())) return false;
  const refs = await explained('Fetch failed:\n\n', remoteRefs(target.git, target.address.url));
  return findRevision(refs, args.rev, args.remote)?.commit !== known;
}

async function planMove(target: Target, args: Args): Promise<Plan> {
  const { git, path, address, label } = target;
  const { remote } = args;
  const [old, known, url] = await Promise.all([
    commitOf(git, 'HEAD'),
    localCommit(target, args),
    remoteUrl(git, remote),
  ]);
  const repoints = !servesFor(url, address);
  const fetches = await needsFetch(target, args, known);
  if (!fetches && !known) throw new BrineError(`Revision '${args.rev}' does not exist`);
  const would = [
    repoints && `Remote ${remote} would be set to ${label}`,
    fetches && `Repository remote ${remote} would be fetched`,
    args.hard_reset && (await isDirty(git)) && `Hard reset to HEAD would be performed on ${path}`,
    known !== old && `Commit ID ${known} would be checked out at ${path}`,
    args.submodules && (await submodulesLag(git)) && 'Submodules would be updated',
  ].find((step) => step !== false);
  if (would === undefined) return unchanged(IN_PLACE);
  const HEAD = fetches || known === old ? undefined : dict({ old: old ?? null, new: known });
  return planSteps(dict({ HEAD }), would, async (steps) => {
    if (repoints) {
      await setRemote(git, remote, address.url);
      steps.done.push(`Remote ${remote} updated to '${label}'`);
    }
    if (fetches) {
      const fetching = git.connect('fetch', '--force', '--', remote, ...refspecsFor(remote));
      await explained('Fetch failed:\n\n', fetching);
      steps.done.push(`Remote ${remote} was fetched, resulting in updated refs`);
    }
    await checkOut(target, args, old, steps);
  });
}

export const detached = defineState({
  summary:
    'Keep a clone of a repository with one revision checked out on no branch, as a detached HEAD.',
  args: detachedArgs,
  differences: [
    "If the clone is already at its branch or tag, a dry run reports no change. Salt's says that it would fetch.",
  ],
  locks: noPaths,
  async plan(args, context) {
    const unready = await planIfUnready(args.user);
    if (unready) return unready;
    const target = await Target.open(context, args);
    const exists = await target.isRepository();
    await checkUnquotedRev(context, async () =>
      exists && !args.fetch_remote
        ? (await target.git.run('for-each-ref', '--format=%(refname)')).split('\n')
        : (await remoteRefs(target.git, target.address.url)).keys(),
    );
    if (exists) return planMove(target, args);
    const { forced, would } = target.previewClone(args.force_clone);
    return planSteps(dict(), would, async (steps) => {
      // Check that the remote is reachable before emptying the folder.
      if (forced) await remoteRefs(target.git, target.address.url);
      await target.clone(steps, ['--no-checkout', '--origin', args.remote], { forced });
      await checkOut(target, args, undefined, steps);
    });
  },
});
