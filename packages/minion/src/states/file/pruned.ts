import { resolve } from 'node:path';
import { compareText } from '@brine/common/values/compare.ts';
import { flag } from '@brine/common/values/schemas.ts';
import { dict } from '@brine/common/values/value.ts';
import { change, defineState, failed, unchanged, type Settled } from '../../define/define-state.ts';
import { anyPath } from '../../host/files/parameters.ts';
import { olderThan, prune, surveyPruning, type Pruning } from '../../host/files/prune.ts';
import { isFolder } from '../../host/files/status.ts';
import { requireAbsolute } from './parameters.ts';

export const pruned = defineState({
  summary: 'Remove a folder if it is empty, or all the empty folders in it. No file is removed.',
  args: {
    name: anyPath.describe('The absolute path of the folder.'),
    recurse: flag
      .default(false)
      .describe('First remove the empty folders under it, from the deepest up.'),
    ignore_errors: flag
      .default(false)
      .describe(
        'Succeed even if some folders stay, as those that hold files do. It implies `recurse`.',
      ),
    older_than: olderThan,
  },
  differences: [
    'With `ignore_errors`, or if the folder is too new for `older_than`, a run that finds nothing to remove succeeds. Salt fails.',
    'A dry run fails if the real run would, and lists the folders that would go if `name` stays. Salt always says that `name` is set for removal.',
  ],
  plan({ name, recurse: asked, ignore_errors, older_than }) {
    requireAbsolute(name);
    if (resolve(name) === '/') return failed('Refusing to prune "/"');
    if (!isFolder(name)) return unchanged(`Directory ${name} is not present`);
    const recurse = asked || ignore_errors;
    const survey = surveyPruning(name, recurse, older_than);
    const outcomeOf = ({
      deleted,
      errors,
    }: Pruning): Pick<Settled, 'result' | 'changes' | 'comment'> => {
      if (errors.length > 0 && !ignore_errors) {
        const comment = `Failed to remove directory ${name}`;
        return { result: false, changes: dict({ deleted, errors }), comment };
      }
      if (deleted.length === 0) return unchanged(`No empty directories to remove under ${name}`);
      const comment = recurse
        ? `Recursively removed empty directories under ${name}`
        : `Removed directory ${name}`;
      const changes = dict({ deleted: recurse ? deleted.toSorted(compareText) : name });
      return { result: true, changes, comment };
    };
    const { result, changes, comment } = outcomeOf(survey);
    if (survey.deleted.length === 0) return { kind: 'settled', result, changes, comment };
    const goesWhole = survey.deleted.includes(resolve(name));
    const pending = goesWhole
      ? `Directory ${name} is set for removal`
      : `Empty directories under ${name} are set for removal`;
    const comments = { would: result ? pending : comment, did: comment, fails: !result };
    return change(goesWhole ? dict({ deleted: name }) : changes, comments, () =>
      outcomeOf(prune(survey)),
    );
  },
});
