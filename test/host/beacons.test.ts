import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { APT_NEEDS } from '../support/apt-machine.ts';
import { program, until } from '../support/fleet.ts';
import { Machine } from '../support/machine.ts';
import { need } from '../support/needs.ts';

const MINION = `
id: web
master: 127.0.0.1
enable_fqdns_grains: False
loop_interval: 0.3
beacons:
  service:
    - services:
        nap: {onchangeonly: True, uncleanshutdown: /etc/passwd}
  pkg:
    - pkgs: [tool]
    - refresh: True
  journald:
    - services:
        alarm: {SYSLOG_IDENTIFIER: probe, PRIORITY: 3}
`;

test('the beacons of services, packages and the journal', async (t) => {
  need(t, ...APT_NEEDS, 'systemctl', 'journalctl');
  const machine = await Machine.start({ systemd: true });
  t.onTestFinished(() => machine.stop());
  await machine.sh(readFileSync(new URL('../support/apt-machine.sh', import.meta.url), 'utf8'));
  machine.write({
    '/etc/brine/master': 'auto_accept: True\ninterface: 127.0.0.1',
    '/etc/brine/minion': MINION,
    '/etc/systemd/system/nap.service': '[Service]\nExecStart=/bin/sleep 1000',
  });
  const launch = (name: string, args = '') =>
    machine.sh(`${program(name).join(' ')} ${args} >/tmp/${name}.log 2>&1 </dev/null &`);
  const logged = (name: string, text: string) =>
    until(text, async () => (await machine.sh(`cat /tmp/${name}.log`)).includes(text));
  async function hears(tag: string, count: number) {
    const heard = async () =>
      (await machine.sh('cat /tmp/brine-run.log'))
        .split('\n')
        .filter((line) => line.startsWith(`salt/beacon/web/${tag}\t`))
        .map((line) => JSON.parse(line.split('\t')[1]!));
    await until(`${count} of ${tag}`, async () => (await heard()).length >= count);
    return heard();
  }
  await launch('brine-master');
  await logged('brine-master', 'listening on');
  await launch('brine-run', '-l info state.event');
  await logged('brine-run', 'listening for');
  await launch('brine-minion');

  await hears('service/nap', 1);
  await machine.sh('systemctl start nap');
  expect(await hears('service/nap', 2)).toMatchObject([
    { service_name: 'nap', nap: { running: false, uncleanshutdown: true } },
    { service_name: 'nap', nap: { running: true } },
  ]);

  await machine.sh('echo low | systemd-cat -t probe -p 6; echo high | systemd-cat -t probe -p 3');
  expect(await hears('journald/alarm', 1)).toMatchObject([{ MESSAGE: 'high', PRIORITY: 3 }]);

  await until('a first poll has ended', async () => {
    await machine.sh('dpkg -i /srv/apt/pool/tool_1.0-1.deb; sleep 1');
    if ((await machine.sh('cat /tmp/brine-run.log')).includes('/pkg/')) return true;
    await machine.sh('dpkg -P tool; sleep 1');
    return false;
  });
  await logged('brine-run', '"pkg": "tool", "version": "2.0-1", "status": "upgrade"');
  await machine.sh('dpkg -i /srv/apt/pool/tool_2.0-1.deb');
  await logged('brine-run', '"pkg": "tool", "version": "2.0-1", "status": "installed"');
  expect(await machine.sh('wc -l </tmp/refreshes')).toBe('1');
});
