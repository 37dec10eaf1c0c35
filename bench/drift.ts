// How long the grouping of `state.drift` takes for a large fleet, and how much it holds.
import { toValue } from '@brine/common/values/convert.ts';
import { DriftGroups } from '@brine/master/runners/state/drift/groups.ts';

const MINIONS = 10_000;
const STATES = 10;
const idOf = (n: number): string => `web${n % MINIONS}`;
const SETTINGS = '+some_setting = some value\n'.repeat(20);

/** The line of one diff that may set minion n apart. */
const FLEETS: Record<string, (n: number) => string> = {
  alike: (n) => `+server_name ${idOf(n)}`,
  'each with a number of its own': (n) => `+serial ${n}`,
  "each with its neighbour's name": (n) => `+peer ${idOf(n + 1)}`,
};

function runOf(n: number, line: string): Record<string, unknown> {
  const states = Array.from({ length: STATES }, (_, i) => {
    const diff = `${SETTINGS}+leader web1\n${i === STATES - 1 ? line : ''}`;
    const result = { result: null, comment: 'It would change', changes: { diff }, __run_num__: i };
    return [`file_|-f${i}_|-/etc/${idOf(n)}/${i}_|-managed`, result] as const;
  });
  return Object.fromEntries(states);
}

for (const [label, lineOf] of Object.entries(FLEETS)) {
  const before = process.cpuUsage();
  const groups = new DriftGroups();
  for (let n = 0; n < MINIONS; n++) groups.know([idOf(n)]);
  for (let n = 0; n < MINIONS; n++)
    groups.add({ id: idOf(n), value: toValue(runOf(n, lineOf(n))), retcode: 0, returned: true });
  const count = [groups.report().get('groups')].flat().length;
  const { user, system } = process.cpuUsage(before);
  const [seconds, peak] = [(user + system) / 1e6, process.resourceUsage().maxRSS / 1024];
  console.log(`${label}: ${count} groups, ${seconds.toFixed(1)} CPU s, peak ${peak.toFixed(0)} MB`);
}
