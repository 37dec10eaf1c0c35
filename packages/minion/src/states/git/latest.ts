import { BrineError } from '@brine/common/errors/error.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { defineState, failed, unchanged, type Plan } from '../../define/define-state.ts';
import { noPaths } from '../../define/locks.ts';
import { flagsFor } from '../../host/flags.ts';
import { servesFor } from '../../host/git/address.ts';
import {
  commitOf,
  currentBranch,
  remoteRefs,
  remoteUrl,
  setRemote,
  updateSubmodules,
} from '../../host/git/repository.ts';
import {
  checkUnquotedRev,
  findRevision,
  latestArgs,
  track,
  type LatestArgs,
  type Refs,
  type Revision,
} from './revision.ts';
import { explained, planSteps, type Steps, planIfUnready } from './steps.ts';
import { Target } from './target.ts';
import { fetchRemote, planUpdate } from './update.ts';

async function settleClone(
  { git }: Target,
  args: LatestArgs,
  revision: Revision,
  steps: Steps,
): Promise<void> {
  const commit = await commitOf(git, revision.commit);
  if (!commit) throw new BrineError(`Revision '${args.rev}' does not exist in clone`);
  if (args.branch !== undefined && args.branch !== (await currentBranch(git))) {
    await git.connect('checkout', '-b', args.branch, commit, '--');
    steps.done.push(
      `Branch '${args.branch}' checked out, with ${revision.label} as a starting point`,
    );
  } else if ((await commitOf(git, 'HEAD')) !== commit) {
    await git.connect('reset', '--hard', commit);
    steps.done.push(`Repository was reset to ${revision.label}`);
  }
  await track(git, revision, steps);
  if (args.submodules) await explained('Failed to update submodules: ', updateSubmodules(git));
}

function planClone(target: Target, args: LatestArgs, revision: Revision | undefined): Plan {
  const { bare, mirror, depth, remote } = args;
  const { forced, would } = target.previewClone(args.force_clone);
  const flags = flagsFor({
    '--mirror': mirror,
    '--bare': bare && !mirror,
    '--origin': remote !== 'origin' && remote,
    '--depth': depth,
    '--branch': depth !== undefined && args.rev,
  });
  const note = mirror ? ' as mirror' : bare ? ' as bare repository' : '';
  const changes = dict({ 'forced clone': forced || undefined, new: target.arrow });
  return planSteps(changes, would, async (steps) => {
    await target.clone(steps, flags, { forced, note });
    steps.changes.set('new', target.arrow);
    if (revision) await settleClone(target, args, revision, steps);
    const head = await commitOf(target.git, 'HEAD');
    if (head) steps.changes.set('revision', dict({ old: null, new: head }));
  });
}

async function planBareFetch(target: Target, args: LatestArgs, refs: Refs): Promise<Plan> {
  const { git, path, address } = target;
  const old = (await commitOf(git, 'HEAD')) ?? null;
  const movedTo = (head: string | null = null): Dict =>
    head === old ? new Dict() : dict({ revision: dict({ old, new: head }) });
  // Only a mirror's own branches follow the remote's.
  const changes = movedTo(args.mirror ? refs.get(`refs/heads/${await currentBranch(git)}`) : old);
  const fetch = async (steps: Steps): Promise<void> => {
    if (!servesFor(await remoteUrl(git, args.remote), address))
      await setRemote(git, args.remote, address.url);
    await fetchRemote(target, args);
    steps.done.push(`Bare repository at ${path} was fetched`);
    for (const [key, value] of movedTo(await commitOf(git, 'HEAD'))) steps.changes.set(key, value);
  };
  const plan = planSteps(changes, `Bare repository at ${path} would be fetched`, fetch);
  return { ...plan, predict: () => (changes.size > 0 ? {} : { result: true }) };
}

export const latest = defineState({
  summary:
    'Keep a clone of a repository at a branch, tag or commit. It asks the remote in every run, and updates the clone if that has moved.',
  args: latestArgs,
  differences: [
    "If only tags differ, a dry run lists them. Salt's reports no change.",
    "When the remote's address is corrected, the branch keeps its upstream. Salt drops it.",
    '`new_tags` in the changes is a list. In Salt it is the text of a Python set.',
  ],
  locks: noPaths,
  async plan(args, context) {
    const bare = args.bare || args.mirror;
    if (bare && args.rev !== 'HEAD')
      return failed("'rev' is not compatible with the 'mirror' and 'bare' arguments");
    const unready = await planIfUnready(args.user);
    if (unready) return unready;
    const target = await Target.open(context, args);
    const refs = await explained(
      'Failed to check remote refs: ',
      remoteRefs(target.git, target.address.url),
    );
    await checkUnquotedRev(context, () => refs.keys());
    const revision = bare ? undefined : findRevision(refs, args.rev, args.remote);
    if (args.depth !== undefined && revision?.kind !== 'branch' && revision?.kind !== 'tag') {
      return failed(
        "When 'depth' is used, 'rev' must be set to the name of a branch or tag on the remote repository",
      );
    }
    if (!(await target.isRepository(bare))) return planClone(target, args, revision);
    if (bare) return planBareFetch(target, args, refs);
    if (revision) return planUpdate(target, args, refs, revision);
    return (await commitOf(target.git, 'HEAD'))
      ? failed('Remote repository is empty, cannot update from a non-empty to an empty repository')
      : unchanged(`Repository ${target.path} is up-to-date`);
  },
});
