import { BrineError } from '@brine/common/errors/error.ts';
import { dict, type Dict } from '@brine/common/values/value.ts';
import { unchanged, type Plan } from '../../define/define-state.ts';
import { withoutSecrets } from '../../host/git/address.ts';
import {
  commitOf,
  isAncestor,
  setRemote,
  submodulesLag,
  updateSubmodules,
} from '../../host/git/repository.ts';
import { inspect, refusal, type Checkout } from './checkout.ts';
import {
  refspecsFor,
  short,
  track,
  trackingStep,
  type LatestArgs,
  type Refs,
  type Revision,
} from './revision.ts';
import { explained, planSteps, sentences, type Steps } from './steps.ts';
import type { Target } from './target.ts';

export async function fetchRemote({ git }: Target, args: LatestArgs): Promise<void> {
  const { remote, refspec_branch, refspec_tag } = args;
  const refspecs =
    args.fetch_tags && !args.mirror ? refspecsFor(remote, refspec_branch, refspec_tag) : [];
  await explained(
    "Fetch failed. Set 'force_fetch' to True to force the fetch if the failure was due to not being able to fast-forward. Output of the fetch command follows:\n\n",
    git.connect('fetch', ...(args.force_fetch ? ['--force'] : []), '--', remote, ...refspecs),
  );
}

/** Brings an existing checkout to a revision. */
class Update {
  /** `update_head: False` keeps HEAD where it is. */
  readonly #holdsHead: boolean;
  readonly #upToDate: string;

  constructor(
    private readonly target: Target,
    private readonly args: LatestArgs,
    private readonly revision: Revision,
    private readonly now: Checkout,
  ) {
    this.#holdsHead = !args.update_head && !now.isCurrent && !now.switchTo;
    this.#upToDate = this.#holdsHead
      ? `${revision.label} is already present and local HEAD (${short(now.head)}) does not match, but update_head=False. HEAD has not been updated locally.`
      : `Repository ${target.path} is up-to-date`;
  }

  /** Whether the update loses no commit. It throws where `force_reset` is needed and not given. */
  async #isFastForward(): Promise<boolean> {
    const { now, revision } = this;
    const forward =
      now.base === undefined ||
      now.base.startsWith(revision.commit) ||
      (await isAncestor(this.target.git, now.base, revision.commit));
    if (!forward && !this.args.force_reset) throw new BrineError(refusal(now, revision));
    return forward;
  }

  /** Throws for the obstacles that can be detected without fetching. */
  async #check(): Promise<void> {
    const { now, args, revision } = this;
    const tagMoved = revision.kind === 'tag' && now.hasCommit && now.copy && !now.isFetched;
    if (tagMoved && !args.force_reset) {
      throw new BrineError(
        `'${args.rev}' is a tag, but the remote SHA1 for this tag (${short(revision.commit)}) doesn't match the local SHA1 (${short(now.copy)}). Set 'force_reset' to True to force this update.`,
      );
    }
    if (this.#holdsHead) return;
    if (now.dirty && !args.force_reset) throw new BrineError(refusal(now, revision));
    if (now.dirty && now.switchTo && !args.force_checkout) {
      throw new BrineError(
        `Local branch '${now.branch ?? 'HEAD'}' has uncommitted changes. Set 'force_checkout' to True to discard them and proceed.`,
      );
    }
    const follows = revision.kind === 'head' || revision.kind === 'branch';
    if (follows && !now.isCurrent && !now.branch && !now.switchTo && !args.force_reset) {
      throw new BrineError('Unable to fast-forward, HEAD is detached');
    }
    if (now.hasCommit) await this.#isFastForward();
  }

  async #pending(): Promise<string[]> {
    const { now, args, revision, target } = this;
    const moves = !this.#holdsHead;
    const tracking =
      moves && (await trackingStep(target.git, now.switchTo?.name ?? now.branch, revision));
    const tagsDiffer = now.newTags.length + now.staleTags.length > 0;
    return [
      !now.urlIsRight &&
        `Remote '${args.remote}' would be changed from ${withoutSecrets(now.url ?? 'None')} to ${target.label}`,
      (!now.isFetched || tagsDiffer) && `Remote '${args.remote}' would be fetched`,
      now.switchTo && `Branch '${now.switchTo.name}' would be checked out`,
      moves && now.dirty && 'Uncommitted changes would be discarded',
      moves &&
        !now.isCurrent &&
        `Repository would be updated from ${short(now.head)} to ${short(revision.commit)}`,
      tracking && `Tracking branch would be ${tracking}`,
      moves &&
        args.submodules &&
        (await submodulesLag(target.git)) &&
        'Submodules would be updated',
    ].filter((step) => typeof step === 'string');
  }

  #tagChanges(): Dict {
    const { newTags, staleTags } = this.now;
    return dict({
      new_tags: newTags.length > 0 ? newTags : undefined,
      deleted_tags: staleTags.length > 0 ? staleTags : undefined,
    });
  }

  #predicted(): Dict {
    const { now, revision } = this;
    if (now.isCurrent && now.dirty) return dict({ 'forced update': true });
    if (now.isCurrent || this.#holdsHead) return this.#tagChanges();
    return dict({ revision: dict({ old: now.head ?? null, new: revision.commit }) });
  }

  /** Updates the remote's URL and refs. Returns whether it fetched. */
  async #catchUp(steps: Steps): Promise<boolean> {
    const { now, args, target } = this;
    if (!now.urlIsRight) {
      await setRemote(target.git, args.remote, target.address.url);
      const how = now.url === undefined ? 'set' : `changed from ${withoutSecrets(now.url)}`;
      steps.done.push(`Remote '${args.remote}' ${how} to ${target.label}`);
      if (now.url === undefined) steps.changes.set('new', `${target.label} => ${args.remote}`);
    }
    const tags = this.#tagChanges();
    if (now.isFetched && tags.size === 0) return false;
    await fetchRemote(target, args);
    steps.done.push(`${target.label} was fetched, resulting in updated refs`);
    if (now.staleTags.length > 0) {
      await target.git.run('tag', '-d', '--', ...now.staleTags);
      steps.done.push(
        `The following tags were removed from the local checkout: ${now.staleTags.join(', ')}`,
      );
    }
    for (const [key, names] of tags) steps.changes.set(key, names);
    return true;
  }

  async #move(steps: Steps, commit: string, fetched: boolean): Promise<void> {
    const { now, args, revision } = this;
    const { git } = this.target;
    const forward = await this.#isFastForward();
    if (now.switchTo) {
      const { name, isNew } = now.switchTo;
      await git.connect(
        'checkout',
        ...(args.force_checkout ? ['--force'] : []),
        ...(isNew ? ['-b', name, commit] : [name]),
        '--',
      );
      steps.done.push(
        isNew
          ? `New branch '${name}' was checked out, with ${revision.label} as a starting point`
          : `'${name}' was checked out`,
      );
    }
    if (!forward || now.dirty) {
      await git.connect('reset', '--hard', commit);
      if (!forward || (args.force_reset === true && !fetched))
        steps.changes.set('forced update', true);
      if (now.dirty) steps.done.push('Uncommitted changes were discarded');
      steps.done.push(`Repository was hard-reset to ${revision.label}`);
    } else if (now.base !== commit && !now.switchTo?.isNew) {
      await git.connect('merge', '--ff-only', commit);
      steps.done.push(`Repository was fast-forwarded to ${revision.label}`);
    }
    if (commit !== now.head)
      steps.changes.set('revision', dict({ old: now.head ?? null, new: commit }));
  }

  #idle(verb: string, steps: readonly string[]): string {
    return this.#upToDate + (steps.length > 0 ? `\n\nChanges ${verb}: ${sentences(steps)}` : '');
  }

  async #apply(steps: Steps): Promise<void> {
    const { args, revision, target } = this;
    const fetched = await this.#catchUp(steps);
    const commit = await commitOf(target.git, revision.commit);
    if (!commit)
      throw new BrineError(
        `Fetch did not successfully retrieve rev '${args.rev}' from ${target.label}`,
      );
    if (!this.#holdsHead) {
      await this.#move(steps, commit, fetched);
      await track(target.git, revision, steps);
      if (args.submodules)
        await explained('Failed to update submodules: ', updateSubmodules(target.git));
    }
    if (!steps.changes.has('revision')) steps.summary = this.#idle('made', steps.done);
  }

  async plan(): Promise<Plan> {
    if (this.now.isCurrent && this.now.dirty && this.args.force_reset !== true) {
      return unchanged(
        `${this.#upToDate}, but with uncommitted changes. Set 'force_reset' to True to purge uncommitted changes.`,
      );
    }
    await this.#check();
    const pending = await this.#pending();
    if (pending.length === 0) return unchanged(this.#upToDate);
    const changes = this.#predicted();
    return {
      ...planSteps(changes, sentences(pending), (steps) => this.#apply(steps)),
      // Upkeep that leaves the files and tags alone counts as no change, in a real run too.
      predict: () =>
        changes.size > 0
          ? {}
          : { result: true, comment: this.#idle('that would be made', pending) },
    };
  }
}

export async function planUpdate(
  target: Target,
  args: LatestArgs,
  refs: Refs,
  revision: Revision,
): Promise<Plan> {
  return new Update(target, args, revision, await inspect(target, args, refs, revision)).plan();
}
