import { defineState, failed, unchanged } from '../define/define-state.ts';
import { noPaths } from '../define/locks.ts';
import {
  dropExtension,
  dropParameters,
  findExtension,
  installParameters,
  installSteps,
} from '../host/postgres/extensions.ts';
import { connect, unlessNoDatabase } from '../host/postgres/psql.ts';
import { attempt, planOrPend } from './pending.ts';
import { changeOf, commonArgs, defineRemoval } from './postgres/plans.ts';

export const present = defineState({
  summary: 'Keep an extension in the database `maintenance_db`, at `ext_version` or later.',
  args: { ...commonArgs, ...installParameters },
  locks: noPaths,
  plan(args, context) {
    const { name, schema } = args;
    const psql = connect(context, args);
    return planOrPend(`Extension ${name} is set to be installed`, async () => {
      const current = await findExtension(psql, name);
      if (schema && current?.relocatable === false && current.schema !== schema) {
        return failed(`Extension ${name} is in schema ${current.schema}, and cannot be moved`);
      }
      const steps = installSteps(name, current, args);
      if (steps.length === 0) return unchanged(`Extension ${name} is already present`);
      const outcome = current ? 'Upgraded' : 'Installed';
      const comments = {
        would: `Extension ${name} is set to be ${outcome.toLowerCase()}`,
        did: `The extension ${name} has been ${outcome.toLowerCase()}`,
        failure: `Failed to ${current ? 'upgrade' : 'install'} extension ${name}`,
      };
      return attempt(changeOf(name, outcome), comments, () => psql.transaction(...steps));
    });
  },
});

export const absent = defineRemoval('Extension', {
  summary: 'Keep an extension out of a database. What depends on it goes too, unless `restrict`.',
  args: { ...commonArgs, ...dropParameters },
  exists: async (psql, { name }) =>
    (await unlessNoDatabase(findExtension(psql, name), undefined)) !== undefined,
  drop: (psql, args) => dropExtension(psql, args.name, args),
});
