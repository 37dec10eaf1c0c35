import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { flag } from '@brine/common/values/schemas.ts';
import { defineState, unchanged } from '../define/define-state.ts';
import { noPaths } from '../define/locks.ts';
import { prepend, privilegeParameters, Privileges } from '../host/postgres/privileges.ts';
import { connect, unlessNoDatabase } from '../host/postgres/psql.ts';
import { attempt, planOrPend, type Comments } from './pending.ts';
import { changeOf, commonArgs } from './postgres/plans.ts';

const privilegeArgs = { ...commonArgs, ...privilegeParameters, prepend };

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
  summary:
    'Keep privileges granted to a role. An `object_name` of ALL is every table or sequence in the schema `prepend`.',
  args: { ...privilegeArgs, grant_option: flag.default(false) },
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
  summary: 'Keep each of the privileges from a role.',
  args: privilegeArgs,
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
