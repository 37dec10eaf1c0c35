import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { defineState } from '../define/define-state.ts';
import { noPaths } from '../define/locks.ts';
import { optionalName } from '../host/parameters.ts';
import { absentRole, planRole, roleArgs, roleDifferences } from './postgres/role.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'PostgreSQL roles that can log in.',
  example: `
app:
  postgres_user.present:
    - password: correct-horse
    - createdb: False`,
  guide: 'applications.md#postgresql',
};

export const present = defineState({
  summary: 'Keep a PostgreSQL user, which is a role that by default can log in.',
  args: {
    ...roleArgs,
    default_password: optionalName.describe(
      'A password that is set only when the role is created, and only if there is no `password`.',
    ),
    valid_until: optionalName.describe(
      "When the password expires, such as `'2030-01-31'`, or `infinity` for never.",
    ),
  },
  differences: roleDifferences,
  locks: noPaths,
  plan: (args, context) => planRole(context, 'user', args),
});

export const absent = absentRole('user');
