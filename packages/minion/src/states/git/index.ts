import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { str } from '@brine/common/values/repr.ts';
import { takes } from '@brine/common/values/schema-types.ts';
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

export const moduleDoc: ModuleDoc = {
  summary:
    "Git repositories on a minion: clones that follow a remote, new repositories, and git's config.",
  example: `
app-code:
  git.latest:
    - name: https://example.org/app.git
    - target: /srv/app
    - rev: main`,
  guide: 'commands.md#git',
  differences: [
    "An HTTP(S) login reaches git only through its environment. Salt puts it in git's arguments and in `.git/config`.",
    'With `identity`, a host whose key has changed is refused. Salt accepts it.',
  ],
};

/** YAML has dropped the zero that tells git that a number is a mode. */
const sharing = anyValue.transform((value) => {
  if (value === null) return undefined;
  return typeof value === 'number' ? `0${value}` : str(value).toLowerCase();
});

export const present = defineState({
  summary: 'Keep a repository that `git init` creates. An existing one is left as it is.',
  args: {
    name: gitFolder.describe('The absolute path of the repository.'),
    force: off.describe('If the folder holds files but no repository, delete them first.'),
    bare: on.describe('Create a bare repository, which has no working tree.'),
    template: optionalName.describe(
      'The folder of hooks and other files that `git init --template` copies.',
    ),
    separate_git_dir: optionalName.describe(
      "Keep git's own files in this folder, rather than in `.git`.",
    ),
    shared: takes(
      'True, False, text or an octal mode',
      sharing
        .optional()
        .describe(
          'Who else may write to the repository, as for `git init --shared`: such as `group`, `all` or `0660`.',
        ),
    ),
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
  summary: 'Keep a clone of a repository. Once it exists, it is never fetched or updated.',
  args: {
    ...targetParameters,
    branch: unlessBlank(gitWord).describe(
      "The branch that should be checked out. Without it, a new clone gets the remote's default branch.",
    ),
  },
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
