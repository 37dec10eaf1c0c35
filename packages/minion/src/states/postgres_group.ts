import { defineState } from '../define/define-state.ts';
import { noPaths } from '../define/locks.ts';
import { commonArgs } from './postgres/plans.ts';
import { planNoRole, planRole, roleArgs } from './postgres/role.ts';

export const present = defineState({
  summary: 'Keep a role that by default cannot log in.',
  args: roleArgs,
  locks: noPaths,
  plan: (args, context) => planRole(context, 'group', args),
});

export const absent = defineState({
  summary: 'Keep a group out of a PostgreSQL server.',
  args: commonArgs,
  locks: noPaths,
  plan: (args, context) => planNoRole(context, 'group', args),
});
