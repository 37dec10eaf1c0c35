import { defineState } from '../define/define-state.ts';
import { noPaths } from '../define/locks.ts';
import { optionalName } from '../host/parameters.ts';
import { absentRole, planRole, roleArgs } from './postgres/role.ts';

export const present = defineState({
  summary: 'Keep a role that can log in. `default_password` is set only when the role is made.',
  args: { ...roleArgs, default_password: optionalName, valid_until: optionalName },
  locks: noPaths,
  plan: (args, context) => planRole(context, 'user', args),
});

export const absent = absentRole('user');
