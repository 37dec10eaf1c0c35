import { BrineError, failureOf } from '@brine/common/errors/error.ts';
import { equals } from '@brine/common/values/compare.ts';
import { str } from '@brine/common/values/repr.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import {
  change,
  defineState,
  unchanged,
  type Applied,
  type Plan,
} from '../../define/define-state.ts';
import { findGroup, findUser, type User } from '../../host/accounts/lookup.ts';
import {
  AGEING,
  findShadow,
  hashFor,
  setAgeing,
  setHash,
  setLocked,
} from '../../host/accounts/shadow.ts';
import {
  addUser,
  describeUser,
  editUser,
  joinGecos,
  requireUser,
  setGroups,
} from '../../host/accounts/users.ts';
import { makeFolders } from '../../host/files/folders.ts';
import {
  checkIdChanges,
  differences,
  managesShadow,
  shadowDifferences,
  type Differences,
} from './differences.ts';
import { presentArgs, REDACTED, type Wanted } from './wanted.ts';

const shown = (found: Differences): Dict => dict({ ...found, passwd: found.passwd && REDACTED });

async function missingGroups(names: readonly string[] = []): Promise<string[]> {
  const missing = [];
  for (const name of names) if (!(await findGroup(name))) missing.push(name);
  return missing;
}

function refuseMissing(groups: readonly string[]): void {
  if (groups.length > 0)
    throw new BrineError(`The following group(s) are not present: ${groups.join(',')}`);
}

async function resolved(args: Wanted): Promise<Wanted> {
  const { name, password, optional_groups: optional = [] } = args;
  const absent = await missingGroups(optional);
  const extra = optional.filter((group) => !absent.includes(group));
  const hash = password && args.hash_password ? await hashFor(name, password) : password?.trim();
  if (hash && /[:\n]/.test(hash))
    throw new BrineError('A password hash cannot hold a colon or a line break');
  const groups = extra.length > 0 ? [...(args.groups ?? []), ...extra] : args.groups;
  return { ...args, password: hash, groups };
}

async function correctShadow(name: string, found: Differences, { date }: Wanted): Promise<void> {
  const hash = found.empty_password ? '' : found.passwd;
  if (hash !== undefined) await setHash(name, hash);
  if (found.password_lock !== undefined) await setLocked(name, found.password_lock);
  // Setting a password resets the date of the last change, so `date` is applied again.
  await setAgeing(name, hash === undefined ? found : { ...found, date });
}

async function create(wanted: Wanted): Promise<Applied> {
  const { name } = wanted;
  const fault = await failureOf(addUser(wanted));
  const user = await findUser(name, wanted.local);
  if (!user) throw new BrineError(`Failed to create new user ${name}: ${fault}`);
  const changes = await describeUser(user);
  if (!wanted.createhome) changes.set('home', '');
  if (wanted.empty_password || wanted.password)
    changes.set('password', wanted.empty_password ? '' : REDACTED);
  for (const { argument } of AGEING) {
    const count = wanted[argument];
    if (count || (count === 0 && argument === 'date')) changes.set(argument, count);
  }
  const found = managesShadow(wanted) ? shadowDifferences(wanted, await findShadow(name)) : {};
  const problem = fault ?? (await failureOf(correctShadow(name, found, wanted)));
  return problem
    ? { result: false, changes, comment: `User ${name} created but ${problem}` }
    : { changes };
}

async function correct(user: User, wanted: Wanted, found: Differences): Promise<void> {
  await correctShadow(user.name, found, wanted);
  const moveHome = wanted.persist_home && found.home !== undefined;
  await editUser(user, { ...found, moveHome }, wanted.unique);
  const edited = await requireUser(user.name);
  if (found.homeDoesNotExist) {
    makeFolders(found.homeDoesNotExist, { uid: edited.uid, gid: edited.gid, mode: 0o755 });
  }
  if (found.groups) await setGroups(edited, found.groups, !wanted.remove_groups);
}

async function snapshot(wanted: Wanted): Promise<Dict[]> {
  const shadow = managesShadow(wanted) ? await findShadow(wanted.name) : undefined;
  return [await describeUser(await requireUser(wanted.name)), dict(shadow)];
}

async function update(user: User, wanted: Wanted, found: Differences): Promise<Applied> {
  const before = await snapshot(wanted);
  const fault = await failureOf(correct(user, wanted, found));
  const changes = new Dict();
  for (const [index, after] of (await snapshot(wanted)).entries()) {
    for (const [key, value] of after) {
      if (equals(value, before[index]?.get(key) ?? null)) continue;
      changes.set(key, key === 'passwd' ? REDACTED : value);
    }
  }
  const left = shown(await differences(await requireUser(user.name), wanted));
  if (left.size === 0) return { changes };
  const comment = `These values could not be changed: ${str(left)}\n${fault ?? ''}`.trimEnd();
  return { result: false, changes, comment };
}

async function plan(args: Wanted): Promise<Plan> {
  const { name } = args;
  joinGecos(args);
  const missing = await missingGroups(args.groups);
  const wanted = await resolved(args);
  const planned = (would: string, did: string, apply: () => Promise<Applied>): Plan =>
    change(new Dict(), { would, did }, () => {
      // Checked only now, since in a dry run an earlier state has not yet created the group.
      refuseMissing(missing);
      return apply();
    });
  const user = await findUser(name, args.local);
  if (!user)
    return planned(`User ${name} set to be added`, `New user ${name} created`, () =>
      create(wanted),
    );
  const found = await differences(user, wanted);
  checkIdChanges(user, wanted, found);
  const lines = Array.from(shown(found), ([key, value]) => `${str(key)}: ${str(value)}\n`);
  if (lines.length === 0) return unchanged(`User ${name} is present and up to date`);
  const would = `The following user attributes are set to be changed:\n${lines.join('')}`;
  return planned(would, `Updated user ${name}`, () => update(user, wanted, found));
}

export const present = defineState({
  summary:
    'Keep a user account. A setting that is not given is left as it is, or for a new user as `useradd` makes it.',
  args: presentArgs,
  differences: [
    'With `password` and `password_lock: True`, the hash is set and stays locked. Salt unlocks it in the next run.',
  ],
  plan,
});
