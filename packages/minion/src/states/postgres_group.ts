import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { defineState } from '../define/define-state.ts';
import { noPaths } from '../define/locks.ts';
import { absentRole, planRole, roleArgs, roleDifferences } from './postgres/role.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'PostgreSQL roles that hold privileges for their members, and by default cannot log in.',
  example: `
readers:
  postgres_group.present: []`,
  guide: 'applications.md#postgresql',
};

export const present = defineState({
  summary: 'Keep a PostgreSQL group, which is a role that by default cannot log in.',
  args: roleArgs,
  differences: roleDifferences,
  locks: noPaths,
  plan: (args, context) => planRole(context, 'group', args),
});

export const absent = absentRole('group');
