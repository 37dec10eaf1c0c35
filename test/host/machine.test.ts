import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { checkout } from '../support/fleet.ts';
import { Machine, MACHINE_NEEDS } from '../support/machine.ts';
import { need } from '../support/needs.ts';

test.for([false, true])('a machine keeps to itself (systemd: %s)', async (systemd, t) => {
  need(t, ...MACHINE_NEEDS, 'systemctl');
  const machine = await Machine.start({ systemd });
  t.onTestFinished(() => machine.stop());

  await machine.sh('ln -s /etc /srv/way-out');
  machine.write({ '/srv/way-out/brine-machine-test': 'inside' });
  expect(await machine.sh('cat /etc/brine-machine-test')).toBe('inside');
  expect(existsSync('/etc/brine-machine-test')).toBe(false);
  expect(await machine.sh('cat /proc/1/comm')).toBe(systemd ? 'systemd' : 'sh');
  expect(await machine.sh('ip -o link show up | cut -d: -f2')).toBe('lo');
  const paths = `${checkout} /proc/sys/vm/swappiness /proc/sys/net/ipv4/ip_forward`;
  expect(await machine.sh(`for path in ${paths}; do test ! -w $path || echo $path; done`)).toBe(
    '/proc/sys/net/ipv4/ip_forward',
  );

  await machine.stop();
  expect([existsSync(`/proc/${machine.pid}/root/etc`), existsSync(machine.cgroup)]).toEqual([
    false,
    false,
  ]);
});
