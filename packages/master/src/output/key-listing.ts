import type { Printer } from '@brine/common/cli/printer.ts';
import type { Colour } from '@brine/common/output/palette.ts';
import { KEY_STATUSES, type KeyStatus } from '@brine/common/protocol/enrolment.ts';
import { Dict } from '@brine/common/values/value.ts';

export type Group = KeyStatus | 'local';

const GROUPS: Readonly<Record<Group, { name: string; heading: string; colour: Colour }>> = {
  local: { name: 'local', heading: 'Local Keys:', colour: 'magenta' },
  accepted: { name: 'minions', heading: 'Accepted Keys:', colour: 'green' },
  denied: { name: 'minions_denied', heading: 'Denied Keys:', colour: 'magenta' },
  pending: { name: 'minions_pre', heading: 'Unaccepted Keys:', colour: 'red' },
  rejected: { name: 'minions_rejected', heading: 'Rejected Keys:', colour: 'blue' },
};

const GROUP_PREFIXES: Readonly<Record<string, readonly KeyStatus[]>> = {
  acc: ['accepted'],
  pre: ['pending'],
  un: ['pending'],
  rej: ['rejected'],
  den: ['denied'],
  all: KEY_STATUSES,
};

/** The groups that a word such as `acc` or `unaccepted` stands for. */
export function groupsNamed(word: string): readonly KeyStatus[] | undefined {
  return Object.entries(GROUP_PREFIXES).find(([prefix]) => word.startsWith(prefix))?.[1];
}

export interface Listed {
  readonly id: string;
  readonly status: Group;
  /** Its fingerprint or its text, where that is asked for. */
  readonly detail?: string;
}

const inGroup = (keys: readonly Listed[], group: Group): Listed[] =>
  keys.filter(({ status }) => status === group);

/** The groups that any of `keys` is in, in their usual order. */
export const groupsOf = (keys: readonly Listed[]): Group[] =>
  (Object.keys(GROUPS) as Group[]).filter((group) => inGroup(keys, group).length > 0);

export function listingText(
  printer: Printer,
  keys: readonly Listed[],
  groups = groupsOf(keys),
): string {
  const lines = groups.flatMap((group) => {
    const { heading, colour } = GROUPS[group];
    const rows = inGroup(keys, group).map(({ id, detail }) =>
      detail === undefined ? id : `${id}:  ${detail}`,
    );
    return [heading, ...rows].map((line) => printer.style.paint(colour, line));
  });
  return lines.join('\n');
}

export function keysAsValue(keys: readonly Listed[], groups = groupsOf(keys)): Dict {
  const detailed = keys.some(({ detail }) => detail !== undefined);
  const data = new Dict();
  for (const group of groups) {
    const rows = inGroup(keys, group);
    const members = detailed
      ? new Dict(rows.map(({ id, detail = '' }) => [id, detail]))
      : rows.map(({ id }) => id);
    data.set(GROUPS[group].name, members);
  }
  return data;
}

export async function printKeys(
  printer: Printer,
  keys: readonly Listed[],
  groups = groupsOf(keys),
): Promise<void> {
  if (printer.format === undefined) return printer.write(`${listingText(printer, keys, groups)}\n`);
  await printer.result(keysAsValue(keys, groups));
}
