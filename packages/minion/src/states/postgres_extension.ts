import type { ModuleDoc } from '@brine/common/registry/registry.ts';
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

export const moduleDoc: ModuleDoc = {
  summary:
    'Extensions in a PostgreSQL database. Their files must already be installed on the server.',
  example: `
pgcrypto:
  postgres_extension.present:
    - maintenance_db: shop`,
  guide: 'applications.md#postgresql',
};

const extensionArgs = {
  ...commonArgs,
  name: commonArgs.name.describe('The extension, such as `pgcrypto`.'),
  maintenance_db: commonArgs.maintenance_db.describe(
    'The database that the extension belongs to. Unless given, it is the setting `postgres.maintenance_db`, or else `postgres`.',
  ),
};

export const present = defineState({
  summary: 'Keep an extension installed in the database `maintenance_db`.',
  args: { ...extensionArgs, ...installParameters },
  differences: [
    'The state fails if the extension is in another schema and cannot be moved. Salt succeeds.',
    'An `ext_version` such as `1.4` works. In Salt it fails.',
  ],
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
  summary:
    'Drop an extension from the database `maintenance_db`, if it is there. By default, the objects that depend on it are dropped too.',
  args: { ...extensionArgs, ...dropParameters },
  exists: async (psql, { name }) =>
    (await unlessNoDatabase(findExtension(psql, name), undefined)) !== undefined,
  drop: (psql, args) => dropExtension(psql, args.name, args),
});
