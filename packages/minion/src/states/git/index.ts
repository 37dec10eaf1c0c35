import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { str } from '@brine/common/values/repr.ts';
import { anyValue } from '@brine/common/values/schemas.ts';
import { dict } from '@brine/common/values/value.ts';
import { defineState, failed, unchanged } from '../../define/define-state.ts';
import { noPaths } from '../../define/locks.ts';
import { isFolder } from '../../host/files/status.ts';
import { flagsFor } from '../../host/flags.ts';
import { Git, gitFolder, gitWord, localParameters } from '../../host/git/git.ts';
import { currentBranch } from '../../host/git/repository.ts';
import { off, on, optionalName, unlessBlank } from '../../host/parameters.ts';
import { explained, planSteps, planIfUnready } from './steps.ts';
import { emptyFolder, hasContents, Target, targetParameters } from './target.ts';

export { config_set, config_unset } from './config.ts';
export { detached } from './detached.ts';
export { latest } from './latest.ts';

/** YAML has dropped the zero that tells git that a number is a mode. */
const sharing = anyValue.transform((value) => {
  if (value === null) return undefined;
  return typeof value === 'number' ? `0${value}` : str(value).toLowerCase();
});

export const present = defineState({
  summary: 'Keep a repository at `name`, made by `git init`. It is bare unless `bare` is False.',
  args: {
    name: gitFolder,
    force: off,
    bare: on,
    template: optionalName,
    separate_git_dir: optionalName,
    shared: sharing.optional(),
    ...localParameters,
  },
  locks: noPaths,
  plan(args, context) {
    const { name, bare, template, separate_git_dir, shared } = args;
    if (existsSync(join(name, bare ? 'HEAD' : '.git'))) return unchanged('');
    const forced = args.force && isFolder(name);
    if (!forced && hasContents(name)) {
      return failed(
        `Target '${name}' exists, is non-empty, and is not a git repository. Set the 'force' option to True to remove this directory's contents and proceed with initializing a repository`,
      );
    }
    const kind = `${bare ? 'bare ' : ''}repository`;
    const would = forced
      ? `Target directory ${name} exists. Since force=True, the contents of ${name} would be deleted, and a ${kind} would be initialized in its place.`
      : `New ${kind} would be created`;
    const changes = dict({ new: name, 'forced init': forced || undefined });
    return planSteps(changes, would, async (steps) => {
      const git = await Git.open(context, '/', args);
      if (forced) {
        emptyFolder(name);
        steps.changes.set('forced init', true);
      }
      const flags = flagsFor({
        '--bare': bare,
        '--template': template,
        '--separate-git-dir': separate_git_dir,
      });
      await git.run('init', ...flags, ...(shared ? [`--shared=${shared}`] : []), '--', name);
      steps.changes.set('new', name);
      steps.done.push(`Initialized ${kind} in ${name}`);
    });
  },
});

export const cloned = defineState({
  summary: 'Keep a clone of `name` in `target`, on `branch` if that is given. It is never updated.',
  args: { ...targetParameters, branch: unlessBlank(gitWord) },
  locks: noPaths,
  async plan(args, context) {
    const { branch } = args;
    const unready = await planIfUnready(args.user);
    if (unready) return unready;
    const target = await Target.open(context, args);
    const { git, path, label, arrow } = target;
    if (!(await target.isRepository())) {
      if (hasContents(path))
        return failed(`Target '${path}' exists, is non-empty and is not a git repository`);
      const note = branch ? ` with branch '${branch}'` : '';
      const would = `${label} would be cloned to ${path}${note}`;
      return planSteps(dict({ new: arrow }), would, async (steps) => {
        await target.clone(steps, flagsFor({ '--branch': branch }), { note });
        steps.changes.set('new', arrow);
      });
    }
    const exists = `Repository already exists at ${path}`;
    if (!branch) return unchanged(exists);
    const old = (await currentBranch(git)) ?? 'HEAD';
    if (old === branch) return unchanged(`${exists} and is checked out to branch '${branch}'`);
    const step = dict({ old, new: branch });
    const would = `Branch would be changed to '${branch}'`;
    return planSteps(dict({ branch: step }), would, async (steps) => {
      await explained(
        `Failed to change branch to '${branch}': `,
        git.connect('checkout', branch, '--'),
      );
      steps.changes.set('branch', step);
      steps.done.push(`Branch changed to '${branch}'`);
    });
  },
});
