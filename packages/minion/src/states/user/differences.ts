import { BrineError } from '@brine/common/errors/error.ts';
import { compareText } from '@brine/common/values/compare.ts';
import { findGroup, type User } from '../../host/accounts/lookup.ts';
import { AGEING, findShadow, type Ageing, type Shadow } from '../../host/accounts/shadow.ts';
import { GECOS_FIELDS, gecosOf, groupNamesOf, type Gecos } from '../../host/accounts/users.ts';
import { isFolder } from '../../host/files/status.ts';
import type { Wanted } from './wanted.ts';

type PasswordDifferences = { passwd?: string; empty_password?: true; password_lock?: boolean };

/** What a user lacks, under the names that Salt's dry run prints. */
export type Differences = Gecos &
  Ageing &
  PasswordDifferences & {
    uid?: number;
    gid?: number | string;
    groups?: string[];
    home?: string;
    homeDoesNotExist?: string;
    shell?: string;
  };

const unlessEqual = <T>(wanted: T | undefined, current: T | undefined): T | undefined =>
  wanted === current ? undefined : wanted;

export const managesShadow = (wanted: Wanted): boolean =>
  wanted.empty_password ||
  [wanted.password, wanted.password_lock, ...AGEING.map(({ argument }) => wanted[argument])].some(
    (value) => value !== undefined,
  );

function passwordDifferences(wanted: Wanted, hash: string): PasswordDifferences {
  const { password, password_lock: lock } = wanted;
  // If `password_lock` manages the leading `!`, hashes are compared without it.
  const bare = (text: string): string => (lock === undefined ? text : text.replace(/^!+/, ''));
  const found: PasswordDifferences = {};
  if (wanted.empty_password) {
    if (bare(hash) !== '') found.empty_password = true;
  } else if (password && (wanted.enforce_password || /^!*$/.test(hash))) {
    if (bare(hash) !== bare(password)) found.passwd = password;
  }
  const next = found.empty_password ? '' : (found.passwd ?? hash);
  found.password_lock = unlessEqual(lock, next.startsWith('!'));
  return found;
}

export function shadowDifferences(wanted: Wanted, shadow: Shadow | undefined): Differences {
  const found: Differences = passwordDifferences(wanted, shadow?.passwd ?? '!');
  for (const { argument, field } of AGEING)
    found[argument] = unlessEqual(wanted[argument], shadow?.[field]);
  return found;
}

/** The groups to give the user besides the primary one, if they have others. */
async function groupDifference(
  user: User,
  wanted: Wanted,
  primary?: string,
): Promise<string[] | undefined> {
  const current = await groupNamesOf(user);
  const exact = wanted.groups !== undefined && wanted.remove_groups;
  const names = new Set([...(wanted.groups ?? []), ...(exact ? [] : current)]);
  const oldPrimary = (await findGroup(user.gid))?.name;
  const have = current.filter(
    (name) => name !== primary && name !== oldPrimary && (name !== user.name || names.has(name)),
  );
  const want = [...names].filter((name) => name !== primary).sort(compareText);
  return have.join() === want.join() ? undefined : want;
}

export async function differences(user: User, wanted: Wanted): Promise<Differences> {
  const gid = wanted.gid ?? (wanted.usergroup ? (await findGroup(user.name))?.name : undefined);
  const primary = await findGroup(gid ?? user.gid);
  const home = wanted.home ?? user.home;
  const found: Differences = {
    uid: unlessEqual(wanted.uid, user.uid),
    gid: (primary?.gid ?? gid) === user.gid ? undefined : gid,
    groups: await groupDifference(user, wanted, primary?.name),
    home: unlessEqual(wanted.home, user.home),
    homeDoesNotExist: wanted.createhome && home && !isFolder(home) ? home : undefined,
    shell: unlessEqual(wanted.shell, user.shell),
    ...(managesShadow(wanted) && shadowDifferences(wanted, await findShadow(user.name))),
  };
  const gecos = gecosOf(user);
  for (const field of GECOS_FIELDS) found[field] = unlessEqual(wanted[field], gecos[field]);
  return found;
}

/** Changing an id does not change the owner of the user's files, so it must be allowed. */
export function checkIdChanges(user: User, wanted: Wanted, found: Differences): void {
  const refusals = (['uid', 'gid'] as const)
    .filter((id) => found[id] !== undefined && !wanted[`allow_${id}_change`])
    .map(
      (id) =>
        `- Changing ${id} (${user[id]} -> ${found[id]}) not permitted, set allow_${id}_change to True to force this change. Note that this will not change file ownership.`,
    );
  if (refusals.length === 0) return;
  throw new BrineError(
    `Encountered error checking for needed changes. Additional info follows:\n\n${refusals.join('\n')}`,
  );
}
