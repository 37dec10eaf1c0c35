import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { flag } from '@brine/common/values/schemas.ts';
import { defineState, unchanged } from '../define/define-state.ts';
import { noPaths } from '../define/locks.ts';
import { prepend, privilegeParameters, Privileges } from '../host/postgres/privileges.ts';
import { connect, unlessNoDatabase } from '../host/postgres/psql.ts';
import { attempt, planOrPend, type Comments } from './pending.ts';
import { changeOf, commonArgs } from './postgres/plans.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'What a PostgreSQL role may do with a table, schema, database or other object.',
  example: `
readers-may-select:
  postgres_privileges.present:
    - name: readers
    - object_type: table
    - object_name: ALL
    - privileges: [SELECT]
    - maintenance_db: shop`,
  guide: 'applications.md#postgresql',
};

const privilegeArgs = {
  ...commonArgs,
  ...privilegeParameters,
  prepend,
  maintenance_db: commonArgs.maintenance_db.describe(
    'The database that holds the object. Unless given, it is the setting `postgres.maintenance_db`, or else `postgres`.',
  ),
};

function commentsFor(args: Arguments<typeof privilegeArgs>, verb: 'grant' | 'revoke'): Comments {
  const what = `privilege(s): ${args.object_type === 'group' ? args.object_name : args.privileges?.join()}`;
  const [done, role] =
    verb === 'grant' ? ['granted', `to ${args.name}`] : ['revoked', `from ${args.name}`];
  return {
    would: `The ${what} are set to be ${done} ${role}`,
    did: `The ${what} have been ${done} ${role}`,
    failure: `Failed to ${verb} ${what} ${role}`,
  };
}

export const present = defineState({
  summary: 'Keep privileges granted to a role. Its other privileges stay.',
  args: {
    ...privilegeArgs,
    grant_option: flag
      .default(false)
      .describe('Also lets the role grant these privileges, or this membership, to others.'),
  },
  differences: [
    'The state sees privileges that are already granted with `object_name: ALL`, or with a `grant_option` for only some of them. Salt does not.',
  ],
  locks: noPaths,
  plan(args, context) {
    const privileges = new Privileges(connect(context, args), args);
    const comments = commentsFor(args, 'grant');
    return planOrPend(comments.would, async () => {
      const targets = await privileges.lacking();
      if (targets?.length === 0) return unchanged('The requested privilege(s) are already set');
      return attempt(changeOf(args.name, 'Present'), comments, () => privileges.grant(targets));
    });
  },
});

export const absent = defineState({
  summary: 'Revoke privileges from a role, if it holds any of them.',
  args: privilegeArgs,
  differences: [
    'The state acts if the role holds any of the privileges, including those that PostgreSQL gives by default. Salt acts only if all are held, and misses the default ones.',
    'The state fails if the server cannot be reached. In Salt it succeeds.',
  ],
  locks: noPaths,
  plan(args, context) {
    const privileges = new Privileges(connect(context, args), args);
    const comments = commentsFor(args, 'revoke');
    return planOrPend(comments.would, async () => {
      const targets = await unlessNoDatabase(privileges.holding(), []);
      if (targets.length === 0)
        return unchanged('The requested privilege(s) are not set so cannot be revoked');
      return attempt(changeOf(args.name, 'Absent'), comments, () => privileges.revoke(targets));
    });
  },
});
