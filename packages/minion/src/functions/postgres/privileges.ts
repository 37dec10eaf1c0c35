import { flag } from '@brine/common/values/schemas.ts';
import { optionalName } from '../../host/parameters.ts';
import { prepend, privilegeParameters, Privileges } from '../../host/postgres/privileges.ts';
import { reader, succeeds, writer } from './define.ts';

const place = { prepend, maintenance_db: optionalName };
const granting = {
  ...privilegeParameters,
  grant_option: flag
    .default(false)
    .describe('Includes the right to grant these privileges, or this membership, to others.'),
  ...place,
};

export const has_privileges = reader(
  'Whether a role itself holds all these privileges on an object. Those that it inherits do not count.',
  granting,
  async (psql, args) => (await new Privileges(psql, args).lacking())?.length === 0,
);

export const privileges_grant = writer(
  'Grant privileges to a role. Returns False if it already holds them all.',
  granting,
  async (psql, args) => {
    const privileges = new Privileges(psql, args);
    const targets = await privileges.lacking();
    return targets?.length !== 0 && succeeds(privileges.grant(targets));
  },
);

export const privileges_revoke = writer(
  'Revoke privileges from a role. Returns False if it holds none of them.',
  { ...privilegeParameters, ...place },
  async (psql, args) => {
    const privileges = new Privileges(psql, args);
    const targets = await privileges.holding();
    return targets.length > 0 && succeeds(privileges.revoke(targets));
  },
);
