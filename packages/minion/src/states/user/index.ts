import { BrineError, failureOf } from '@brine/common/errors/error.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { flag } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import { change, defineState, unchanged, type StateTraits } from '../../define/define-state.ts';
import { findGroup, findUser } from '../../host/accounts/lookup.ts';
import { accountName, localRemoval } from '../../host/accounts/parameters.ts';
import { deleteUser, groupNamesOf } from '../../host/accounts/users.ts';

export { present } from './present.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Local user accounts, with their groups, passwords and ageing.',
  example: `
deploy:
  user.present:
    - fullname: Deployment account
    - shell: /bin/bash
    - groups: [adm]`,
  guide: 'accounts.md#users-and-groups',
  differences: [
    "`shell` is only the login shell. Salt also runs the state's `onlyif` and `unless` with it.",
  ],
};

/** A user's `shell` is for logins, and is often one that refuses them. */
export const traits: StateTraits = { notForGuards: ['shell'] };

export const absent = defineState({
  summary: 'Keep a user account off the host.',
  args: {
    name: accountName.describe('The login name of the user to remove.'),
    purge: flag.default(false).describe("Also remove the user's home folder and mail spool."),
    force: flag
      .default(false)
      .describe('Remove the account even if the user is logged in or has running processes.'),
    local: localRemoval,
  },
  async plan({ name, purge, force, local }) {
    const user = await findUser(name, local);
    if (!user) return unchanged(`User ${name} is not present`);
    const comments = { would: `User ${name} set for removal`, did: `Removed user ${name}` };
    return change(new Dict(), comments, async () => {
      const groups = await groupNamesOf(user);
      const fault = await failureOf(deleteUser(name, purge, force));
      if (fault) throw new BrineError(`Failed to remove user ${name}: ${fault}`);
      const changes = new Dict();
      for (const group of groups)
        if (!(await findGroup(group))) changes.set(`${group} group`, 'removed');
      return { changes: changes.set(name, 'removed') };
    });
  },
});
