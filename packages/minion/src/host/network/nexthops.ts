import { readHopAttribute, Words, type Hop } from './parse-routes.ts';

/** Reads the text of `ip nexthop`: the hops that each object or group stands for, by its id. */
export function parseNexthops(text: string): Map<number, Hop[]> {
  const hops = new Map<number, Hop[]>();
  const groups = new Map<number, string>();
  for (const [, id, group, rest = ''] of text.matchAll(/^id (\d+)(?: group (\S+))?(.*)/gm)) {
    if (group) {
      groups.set(Number(id), group);
      continue;
    }
    const hop: Hop = { weight: 1 };
    const words = new Words(rest);
    for (let key = words.next(); key; key = words.next()) readHopAttribute(hop, key, words);
    hops.set(Number(id), [hop]);
  }
  for (const [id, group] of groups) {
    const members = group.split('/').flatMap((member) => {
      const [memberId = 0, weight = 1] = member.split(',').map(Number);
      return (hops.get(memberId) ?? []).map((hop) => ({ ...hop, weight }));
    });
    if (members.length > 0) hops.set(id, members);
  }
  return hops;
}
