import { flag } from '@brine/common/values/schemas.ts';
import { optionalName } from '../../host/parameters.ts';
import { prepend, privilegeParameters, Privileges } from '../../host/postgres/privileges.ts';
import { reader, succeeds, writer } from './define.ts';

const place = { prepend, maintenance_db: optionalName };
const granting = { ...privilegeParameters, grant_option: flag.default(false), ...place };

export const has_privileges = reader(
  'Whether a role was granted all these privileges on an object.',
  granting,
  async (psql, args) => (await new Privileges(psql, args).lacking())?.length === 0,
);

export const privileges_grant = writer(
  'Grant privileges. False if the role has them.',
  granting,
  async (psql, args) => {
    const privileges = new Privileges(psql, args);
    const targets = await privileges.lacking();
    return targets?.length !== 0 && succeeds(privileges.grant(targets));
  },
);

export const privileges_revoke = writer(
  'Revoke privileges. False if the role has none of them.',
  { ...privilegeParameters, ...place },
  async (psql, args) => {
    const privileges = new Privileges(psql, args);
    const targets = await privileges.holding();
    return targets.length > 0 && succeeds(privileges.revoke(targets));
  },
);
