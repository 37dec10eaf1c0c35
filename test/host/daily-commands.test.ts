import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { until } from '../support/fleet.ts';
import { Machine, MACHINE_NEEDS } from '../support/machine.ts';
import { unmet } from '../support/needs.ts';

const lacking = unmet(...MACHINE_NEEDS, 'systemctl', 'apt-get', 'blkid', 'mkswap');

describe.skipIf(lacking)(`daily commands ${lacking ?? ''}`, () => {
  let machine: Machine;
  beforeAll(async () => void (machine = await Machine.start({ systemd: true })));
  afterAll(() => machine.stop());

  const value = async (...args: string[]) => (await machine.call(...args)).json().local;

  test('network.netstat and active_tcp list sockets of both families', async () => {
    machine.write({
      '/tmp/listen.cjs': `const net = require('net');
require('dgram').createSocket('udp4').bind(5353, '127.0.0.1');
net.createServer().listen(8080, '::', () => net.connect(8080, '127.0.0.1', () =>
  require('fs').writeFileSync('/tmp/pid', String(process.pid))));`,
    });
    await machine.sh(`systemd-run ${process.execPath} /tmp/listen.cjs`);
    const pid = await until('it listens', () => machine.sh('cat /tmp/pid || true'));
    const owner = { user: '0', program: expect.stringMatching(`^${pid}/`) };
    const sockets: { proto: string; state?: string }[] = await value('network.netstat');
    expect(sockets.filter(({ state }) => state !== 'ESTABLISHED')).toMatchObject([
      { proto: 'tcp6', 'local-address': ':::8080', 'remote-address': ':::*', ...owner },
      { proto: 'udp', 'local-address': '127.0.0.1:5353', 'remote-address': '0.0.0.0:*', ...owner },
    ]);
    expect(await value('network.active_tcp')).toMatchObject({
      0: { remote_addr: '127.0.0.1', remote_port: 8080 },
      1: { local_addr: '127.0.0.1', local_port: 8080 },
    });
  });

  test('disk.blkid reads tags with quotes in them', async () => {
    await machine.sh(`truncate -s 1M /tmp/disk; mkswap -L 'a "b" c' /tmp/disk`);
    expect(await value('disk.blkid', '/tmp/disk')).toMatchObject({
      '/tmp/disk': { LABEL: 'a "b" c', TYPE: 'swap' },
    });
    expect(await value('disk.blkid', '/tmp/disk', 'token=TYPE=ext4')).toEqual({});
  });

  test('pkg.show and pkg.which', async () => {
    const version = await machine.sh("dpkg-query -W -f '${Version}' dpkg");
    const [shown, ...others] = await Promise.all([
      value('pkg.show', 'dpkg', 'no-such-package', 'filter=ESSENTIAL'),
      value('pkg.show', 'no-such-package'),
      ...['/usr/bin/dpkg', '/etc/brine/minion', '/none'].map((path) => value('pkg.which', path)),
    ]);
    expect([Object.keys(shown), shown.dpkg[version]]).toEqual([['dpkg'], { Essential: 'yes' }]);
    expect(others).toEqual([{}, 'dpkg', null, false]);
  });

  test('pkg.services_need_restart names a service until it runs the new program', async () => {
    await machine.sh(
      'cp /bin/sleep /usr/bin/nap; systemd-run -u nap -p Type=exec nap infinity; cp /bin/sleep /usr/bin/new; mv /usr/bin/new /usr/bin/nap',
    );
    expect(await value('pkg.services_need_restart')).toEqual(['nap']);
    await machine.sh('systemctl restart nap');
    expect(await value('pkg.services_need_restart')).toEqual([]);
  });

  test('the description of a host is safe for a shell to read', async () => {
    machine.write({ '/etc/machine-info': 'PRETTY_HOSTNAME=old\nCHASSIS=vm\n' });
    const text = 'the "big" $(one) \\n';
    expect(await value('system.set_computer_desc', text)).toBe(true);
    expect(await value('system.get_computer_desc')).toBe(text);
    expect(await machine.sh('. /etc/machine-info; printf %s "$CHASSIS $PRETTY_HOSTNAME"')).toBe(
      `vm ${text}`,
    );
  });

  test('the clock is read and set at an offset', async () => {
    expect((await machine.call('system.set_system_date', '2030-01-01')).stderr).toContain(
      'cannot set date',
    );
    // The machine may not set the clock, so this `date` stands still and notes what it is told.
    machine.write({
      '/usr/local/sbin/hwclock': '#!/bin/sh\necho "$@" >>/tmp/clock',
      '/usr/local/sbin/date': `#!/bin/sh
case $1 in
  --set=*) /bin/date -u +%FT%T -d @$(/bin/date +%s -d "\${1#--set=}") >/tmp/clock ;;
  *) exec /bin/date -d 2026-03-01T02:00:00Z "$@" ;;
esac`,
    });
    const west = `utc_offset='-0530'`;
    expect(await value('system.get_system_date_time', west)).toBe('2026-02-28 20:30:00');
    expect(await value('system.set_system_time', '12:15 AM', west)).toBe(true);
    expect(machine.read('/tmp/clock')).toBe('2026-02-28T05:45:00\n--test --systohc\n--systohc\n');
    expect(await value('system.set_system_date', '12/31/30', 'utc_offset=0')).toBe(true);
    expect(machine.read('/tmp/clock')).toContain('2030-12-31T02:00:00');
    const unquoted = await machine.call('system.get_system_time', 'utc_offset=+0530');
    expect([unquoted.code, unquoted.stderr]).toEqual([1, expect.stringContaining('quoted twice')]);
  });
});
