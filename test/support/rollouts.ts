import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { until, type Fleet } from './fleet.ts';
import { linesIn } from './jobs.ts';

let made = 0;

/** A job that logs its start and end on each minion. It waits on those `held`, and exits with `codes`. */
export function tracedJob(
  fleet: Fleet,
  { held = [], codes = {} }: { held?: string[]; codes?: Record<string, number> } = {},
) {
  const name = `traced-${++made}`;
  const folder = join(fleet.root, name);
  fleet.write({
    [`${name}/job`]: `#!/bin/sh
cd ${folder}
echo +$1 >> log
while [ -e $1.hold ]; do sleep 0.05; done
echo -$1 >> log
echo ran $1
exit $(cat $1.code 2>/dev/null)
`,
    ...Object.fromEntries(held.map((id) => [`${name}/${id}.hold`, ''])),
    ...Object.fromEntries(Object.entries(codes).map(([id, n]) => [`${name}/${id}.code`, `${n}`])),
  });
  const log = () => linesIn(join(folder, 'log'));
  const runs = () => log().flatMap((line) => (line.startsWith('+') ? [line.slice(1)] : []));
  return {
    words: ['cmd.run', `${folder}/job {{ grains.id }}`, 'template=jinja'],
    log,
    /** The minions that have started it, sorted, and each as often as it has. */
    runs: () => runs().sort(),
    started: (id: string) => until(`${id} has started`, () => runs().includes(id)),
    release: (id: string) => rmSync(join(folder, `${id}.hold`)),
    mostAtOnce() {
      let now = 0;
      return Math.max(...log().map((line) => (now += line.startsWith('+') ? 1 : -1)));
    },
  };
}
