import { defineState } from '../define/define-state.ts';
import { noPaths } from '../define/locks.ts';
import { absentRole, planRole, roleArgs } from './postgres/role.ts';

export const present = defineState({
  summary: 'Keep a role that by default cannot log in.',
  args: roleArgs,
  locks: noPaths,
  plan: (args, context) => planRole(context, 'group', args),
});

export const absent = absentRole('group');
