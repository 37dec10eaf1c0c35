import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { checkout, program, until } from '../support/fleet.ts';
import { Machine, MACHINE_NEEDS } from '../support/machine.ts';
import { unmet } from '../support/needs.ts';

const RESTARTING = `
restart:
  cmd.wait:
    - name: systemctl restart brine-minion
    - bg: true
    - order: last
    - watch: [file: /etc/brine/grains]
/etc/brine/grains:
  file.serialize:
    - serializer: yaml
    - dataset: {subnets: {{ salt['network.subnets']() | json }}}
`;

const STEPS = `
restart: {salt.function: [name: cmd.run, tgt: web1, arg: [systemctl restart brine-master]]}
scratch: {cmd.run: [name: mktemp -p /tmp, require: [restart]]}
last: {salt.function: [name: cmd.run, tgt: web1, arg: [touch /run/last], require: [scratch]]}
`;

const reason = unmet(...MACHINE_NEEDS, 'systemctl');

describe.skipIf(reason)(`the units, under systemd${reason ? ` (${reason})` : ''}`, () => {
  let machine: Machine;
  const property = (unit: string, name: string) =>
    machine.sh(`systemctl show --value -p ${name} ${unit}`);
  const ask = async (...args: string[]) => {
    const ran = await machine.run([
      ...program('brine'),
      '--out=json',
      '--deliver-within=60',
      'web1',
      ...args,
    ]);
    return ran.json().web1;
  };

  beforeAll(async () => {
    machine = await Machine.start({ systemd: true });
    for (const name of ['brine-master', 'brine-minion']) {
      // A copy, as the master's unit hides /tmp, where a checkout may lie.
      machine.write({
        [`/usr/local/bin/${name}`]: `#!/bin/sh\nexec ${process.execPath} /opt/brine/dist/${name}.cjs "$@"\n`,
        [`/etc/systemd/system/${name}.service`]: readFileSync(
          join(checkout, `packaging/${name}.service`),
          'utf8',
        ),
      });
    }
    machine.write({
      '/etc/brine/master':
        'auto_accept: True\ngather_job_timeout: 60\next_pillar: [cmd_yaml: probe]\nreactor: [go: [salt://go.sls]]',
      '/etc/systemd/system/brine-master.service.d/test.conf': '[Service]\nWatchdogSec=8',
      '/srv/salt/go.sls': 'go: {runner.state.orchestrate: [args: [mods: steps]]}',
      '/srv/salt/steps.sls': STEPS,
      '/usr/local/bin/probe': '#!/bin/sh\ntouch /etc/escaped 2>/dev/null || echo "confined: True"',
      '/etc/brine/minion': 'id: web1\nmaster: 127.0.0.1\nenable_fqdns_grains: False',
      '/srv/salt/restarting.sls': RESTARTING,
    });
    await machine.sh(`
      mkdir -p /opt/brine/dist /opt/brine/node_modules && cd ${checkout}
      cp -r dist/*.cjs dist/lib /opt/brine/dist && mount --bind node_modules /opt/brine/node_modules
      ip link add eth0 type veth peer name eth1 && ip address add 192.0.2.7/24 dev eth0 && ip link set eth0 up
      systemctl daemon-reload && systemctl start brine-minion && systemctl start brine-master`);
    await until('the minion is connected', async () =>
      (await machine.sh('journalctl -u brine-minion')).includes('connected to'),
    );
  });
  afterAll(() => machine?.stop());

  test('the master is confined, and the journal has its levels', async () => {
    expect(await ask('pillar.items')).toEqual({ confined: true });
    const warnings = await machine.sh('journalctl -o cat -p warning -u brine-minion');
    expect(warnings).toMatch(/^cannot join the master 127\.0\.0\.1/);
    expect(warnings).not.toContain('connected to');
  });

  test('a run that restarts its minion returns, and its new grains are there', async () => {
    const before = await property('brine-minion', 'MainPID');
    const run = Object.values<{ result: boolean }>(await ask('state.apply', 'restarting'));
    expect(run.map(({ result }) => result)).toEqual([true, true]);
    await until(
      'it has restarted',
      async () => !['0', before].includes(await property('brine-minion', 'MainPID')),
    );
    expect(await ask('grains.get', 'subnets')).toEqual(['192.0.2.0/24']);
  });

  test('what a job started outlives the minion, and cannot speak for it to systemd', async () => {
    const output = await ask(
      'cmd.run',
      'sleep 600 >/dev/null 2>&1 & systemctl restart brine-minion; echo $! $NOTIFY_SOCKET',
    );
    expect(output).toMatch(/^\d+$/);
    expect(await machine.sh(`cat /proc/${output}/comm`)).toBe('sleep');
  });

  test.for(['brine-master', 'brine-minion'])(
    '%s comes back after a crash, and stops cleanly',
    async (unit) => {
      expect(await property(unit, 'StartLimitIntervalUSec')).toBe('0');
      await machine.sh(`systemctl kill --kill-whom=main --signal=KILL ${unit}`);
      await until(
        'it is back',
        async () =>
          (await property(unit, 'NRestarts')) === '1' &&
          (await property(unit, 'ActiveState')) === 'active',
      );
      expect(await ask('test.ping')).toBe(true);
      await machine.sh(`systemctl stop ${unit}`);
      expect([await property(unit, 'Result'), await property(unit, 'ExecMainStatus')]).toEqual([
        'success',
        '0',
      ]);
      await machine.sh(`systemctl start ${unit}`);
    },
  );

  test("a reaction's runner goes on through a restart of the master", async () => {
    expect(await ask('event.send', 'go')).toBe(true);
    await until('its last step has run', async () =>
      (await machine.sh('ls /run')).includes('last'),
    );
  });

  test('the watchdog is fed, and restarts a master that hangs', async () => {
    const fed = () => property('brine-master', 'WatchdogTimestampMonotonic');
    const [pid, first] = [await property('brine-master', 'MainPID'), await fed()];
    await until('it is fed again', async () => (await fed()) !== first);
    expect(await property('brine-master', 'MainPID')).toBe(pid);
    await machine.sh(`kill -STOP ${pid}`);
    await until(
      'it is back',
      async () => !['0', pid].includes(await property('brine-master', 'MainPID')),
    );
  });
});
