import type { Stats } from 'node:fs';
import { BrineError } from '@brine/common/errors/error.ts';
import { dict, type Dict } from '@brine/common/values/value.ts';
import { findGroup, findUser } from '../accounts/lookup.ts';
import type { Permissions } from './permissions.ts';
import { modeText, permissionsOf } from './status.ts';

/** A name, or an id, which needs no account. */
export type Account = string | number;

export interface Ownership {
  readonly user?: Account | undefined;
  readonly group?: Account | undefined;
  readonly mode?: number | undefined;
}

const quotedId = (name: string): number | undefined =>
  /^\d+$/.test(name) ? Number(name) : undefined;

export async function userId(user: Account | undefined): Promise<number | undefined> {
  return typeof user === 'string' ? ((await findUser(user))?.uid ?? quotedId(user)) : user;
}

export async function groupId(group: Account | undefined): Promise<number | undefined> {
  return typeof group === 'string' ? ((await findGroup(group))?.gid ?? quotedId(group)) : group;
}

export const userName = async (uid: number): Promise<Account> => (await findUser(uid))?.name ?? uid;
export const groupName = async (gid: number): Promise<Account> =>
  (await findGroup(gid))?.name ?? gid;

/** Fills in a missing user with this process's, and a missing group with that user's. */
export async function withDefaultOwner(given: Ownership): Promise<Ownership> {
  const user = given.user ?? (await userName(process.geteuid?.() ?? 0));
  const gid = given.group === undefined ? (await findUser(user))?.gid : undefined;
  return { ...given, user, group: gid === undefined ? given.group : await groupName(gid) };
}

/**
 * The owner and mode that a file should have. An unknown account counts as a difference, and is an
 * error only when the change is made, since in a dry run an earlier state has not yet added it.
 */
export class Wanted {
  private constructor(
    readonly given: Ownership,
    private readonly uid: number | undefined,
    private readonly gid: number | undefined,
  ) {}

  static async of({ user, group, mode }: Ownership): Promise<Wanted> {
    return new Wanted({ user, group, mode }, await userId(user), await groupId(group));
  }

  withMode(mode: number | undefined): Wanted {
    return new Wanted({ ...this.given, mode }, this.uid, this.gid);
  }

  /** The `user`, `group` and `mode` that an entry lacks. A symbolic link has no mode. */
  differences(stats: Stats): Dict {
    const { user, group, mode } = this.given;
    const sameMode = mode === undefined || mode === permissionsOf(stats) || stats.isSymbolicLink();
    return dict({
      user: this.uid === stats.uid ? undefined : user,
      group: this.gid === stats.gid ? undefined : group,
      mode: sameMode ? undefined : modeText(mode),
    });
  }

  /** The `user`, `group` and `mode` to report for a new file: those that are not defaults. */
  differencesWhenNew(usualMode: number): Dict {
    const { user, group, mode = usualMode } = this.given;
    return dict({
      user: this.uid === process.geteuid?.() ? undefined : user,
      group: this.gid === process.getegid?.() ? undefined : group,
      mode: mode === usualMode ? undefined : modeText(mode),
    });
  }

  permissions(): Permissions {
    const { uid, gid, given } = this;
    const faults = [
      given.user !== undefined && uid === undefined ? `User ${given.user} is not available ` : '',
      given.group !== undefined && gid === undefined ? `Group ${given.group} is not available` : '',
    ].join('');
    if (faults) throw new BrineError(faults);
    return { uid, gid, mode: given.mode };
  }
}
