// Runs docs/tutorial.md as a user who is not root. An `sh` block must succeed, and each command of a
// `console` block must print what stands below it.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PROGRAMS } from '../../scripts/programs.mjs';
import { checkout, until } from '../support/fleet.ts';
import { Machine, MACHINE_NEEDS } from '../support/machine.ts';
import { need } from '../support/needs.ts';

/** The daemons are children of the shells of earlier steps. */
const WAIT = 'wait() { while pgrep -u reader brine-m >/dev/null; do sleep 0.1; done; }';

const withoutTimes = (text: string) =>
  text
    .replace(/\d\d:\d\d:\d\d\.\d+/g, 'TIME')
    .replace(/ *\d+(\.\d+)? +m?s\b/g, ' DURATION')
    .replace(/ +$/gm, '')
    .trim();

function stepsOf(page: string) {
  return [...page.matchAll(/^```(sh|console)\n([^]*?)^```/gm)].flatMap(([, kind, body]) => {
    if (kind === 'sh') return { command: body!, output: undefined };
    const parts = body!.split(/^\$ (.*)\n/m).slice(1);
    return parts.flatMap((command, i) => (i % 2 ? [] : { command, output: parts[i + 1] }));
  });
}

test('the tutorial prints what it shows', async (t) => {
  need(t, ...MACHINE_NEEDS, 'useradd');
  const machine = await Machine.start();
  t.onTestFinished(() => machine.stop());
  // A copy, as the checkout may lie where only root can go.
  await machine.sh(`useradd -m reader && chmod 1777 /tmp && mkdir -p /opt/brine/node_modules
    cp -r ${checkout}/dist /opt/brine && mount --bind ${checkout}/node_modules /opt/brine/node_modules
    cp ${process.execPath} /usr/local/bin/node.new && mv /usr/local/bin/node.new /usr/local/bin/node
    for name in ${PROGRAMS.join(' ')}; do ln -s /opt/brine/dist/$name.cjs /usr/local/bin/$name; done`);

  const steps = stepsOf(readFileSync(join(checkout, 'docs/tutorial.md'), 'utf8'));
  expect(steps.length).toBeGreaterThan(20);
  // Each step has a shell of its own, which gets the folder and variables that the last one left.
  const asReader = (command: string) =>
    machine.sh(
      'runuser -u reader -- env -i HOME=/home/reader PATH=/usr/local/bin:/usr/bin:/bin bash -e 2>&1',
      `${WAIT}\n[ ! -e ~/left ] || . ~/left\n${command}\n{ export -p; echo "cd $PWD"; } >~/left`,
    );
  for (const { command, output } of steps) {
    const printed = await asReader(command);
    expect(withoutTimes(printed), command).toBe(withoutTimes(output ?? ''));
    // A reader takes a few seconds over the next paragraph.
    const log = /(\w+\.log) 2>&1 &$/m.exec(command)?.[1];
    const isUp = () => /listening on|not accepted yet/.test(machine.read(`/tmp/tutorial/${log}`));
    if (log)
      await until(
        `${log} shows a start`,
        () => existsSync(machine.path(`/tmp/tutorial/${log}`)) && isUp(),
      );
  }
});
