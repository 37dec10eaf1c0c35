import { release } from 'node:os';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import {
  column,
  converge,
  evaluate,
  expectAnswers,
  refusals,
  sls,
  type States,
} from '../support/converge.ts';
import { program } from '../support/fleet.ts';
import { Machine, MACHINE_NEEDS } from '../support/machine.ts';
import { unmet } from '../support/needs.ts';

const NEEDS = [...MACHINE_NEEDS, 'systemctl', 'locale-gen', 'debconf-get-selections', 'sysctl'];
const MODULES = `/lib/modules/${release()}`;
const BOOT_MODULES = '/etc/modules-load.d/salt_managed.conf';

/** A kernel whose loaded modules are the files of /tmp/kernel. */
const KERNEL = {
  '/usr/sbin/lsmod': `#!/bin/sh\necho Module Size Used by\nls /tmp/kernel | sed 's/$/ 4096 0/'\n`,
  '/usr/sbin/modprobe': `#!/bin/sh
case $1 in
  broken) echo 'modprobe: no such device' >&2; exit 1 ;;
  br[-_]netfilter) touch /tmp/kernel/bridge /tmp/kernel/br_netfilter ;;
  *) touch /tmp/kernel/$1 ;;
esac\n`,
  '/usr/sbin/rmmod': '#!/bin/sh\nrm /tmp/kernel/$1\n',
  '/tmp/kernel/floppy': '',
  '/tmp/kernel/loop': '',
  [`${MODULES}/modules.builtin`]: 'kernel/fs/ext4/ext4.ko\n',
  ...Object.fromEntries(
    ['br_netfilter.ko.xz', 'tun.ko', 'loop.ko', 'broken.ko'].map((file) => [
      `${MODULES}/kernel/${file}`,
      '',
    ]),
  ),
};

describe.skipIf(unmet(...NEEDS))("a host's settings", () => {
  let machine: Machine;
  afterAll(() => machine.stop());
  beforeAll(async () => {
    machine = await Machine.start({ systemd: true });
    await machine.sh(
      'rm -f /usr/bin/lsmod /usr/sbin/lsmod /usr/sbin/modprobe /usr/sbin/rmmod /usr/*bin/newaliases',
    );
    machine.write({
      ...KERNEL,
      [BOOT_MODULES]: '# ours\n#tun\nfloppy\nsctp\n',
      '/tmp/own.conf': '\ufeff# ours\r\nnet.ipv4.ip_default_ttl=64\r\n;net.ipv4.ip_forward = 0\r\n',
      '/etc/aliases':
        '# ours\npostmaster:    root\nroot: old  # who\nteam: a,\n\tb\n# between\nlast: x',
      '/usr/sbin/newaliases': '#!/bin/sh\ncp /etc/aliases /etc/aliases.db\n',
      '/usr/sbin/nginx': '#!/bin/sh\necho nginx version: nginx/1.22.1 >&2\n',
      '/etc/adjtime': '0.5 1 0\n1\nLOCAL\n',
      '/etc/timezone': 'Etc/UTC\n',
      '/etc/default/locale': '# ours\nLANG=C\nLC_PAPER=C\n',
      '/etc/locale.gen': '# ours\n# en_GB ISO-8859-1\n# en_GB.UTF-8 UTF-8\n',
    });
  });

  test('sysctl, kmod, alias, timezone and locale', async () => {
    const files = `/tmp/own.conf /etc/sysctl.d/99-salt.conf ${BOOT_MODULES} /etc/aliases* /etc/adjtime /etc/timezone /etc/default/locale /etc/locale.gen`;
    const { dry, real, after } = await converge(
      machine,
      {
        'net.ipv4.ip_default_ttl': ['sysctl.present', { value: 99, config: '/tmp/own.conf' }],
        'net.ipv4.ip_local_port_range': ['sysctl.present', { value: '2000  3000' }],
        'br-netfilter': ['kmod.present'],
        several: ['kmod.present', { mods: ['tun', 'loop'], persist: true }],
        ext4: ['kmod.present'],
        floppy: ['kmod.absent', { persist: true }],
        sctp: ['kmod.absent', { persist: true, comment: false }],
        postmaster: ['alias.present', { target: 'root' }],
        root: ['alias.present', { target: ['zo\u00eb', '"|log #1"'] }],
        team: ['alias.absent'],
        added: ['alias.present', { target: 'root' }],
        'Europe/Paris': ['timezone.system'],
        'en_GB ISO-8859-1': ['locale.present'],
        'C.UTF-8': ['locale.present'],
        en_GB: ['locale.system'],
      },
      `cat ${files} 2>&1 || true; ls /tmp/kernel; locale -a; readlink /etc/localtime
       sysctl net.ipv4.ip_default_ttl net.ipv4.ip_local_port_range`,
    );
    expect(column(real, 'changes')).toEqual({
      'net.ipv4.ip_default_ttl': { 'net.ipv4.ip_default_ttl': 99 },
      'net.ipv4.ip_local_port_range': { 'net.ipv4.ip_local_port_range': '2000  3000' },
      'br-netfilter': { br_netfilter: 'loaded', bridge: 'loaded' },
      several: { tun: 'loaded', loop: 'loaded' },
      ext4: {},
      floppy: { floppy: 'removed' },
      sctp: { sctp: 'removed' },
      postmaster: {},
      root: { alias: 'root' },
      team: { alias: 'team' },
      added: { alias: 'added' },
      'Europe/Paris': { timezone: 'Europe/Paris', utc: true },
      'en_GB ISO-8859-1': { locale: 'en_GB ISO-8859-1' },
      'C.UTF-8': {},
      en_GB: { locale: 'en_GB' },
    });
    expect(dry.several!.comment).toBe('Kernel modules tun, loop are set to be loaded');
    const expected = {
      '/tmp/own.conf':
        '\ufeff# ours\r\nnet.ipv4.ip_default_ttl = 99\r\n;net.ipv4.ip_forward = 0\r\n',
      '/etc/sysctl.d/99-salt.conf':
        '#\n# Kernel sysctl configuration\n#\nnet.ipv4.ip_local_port_range = 2000  3000\n',
      [BOOT_MODULES]: '# ours\ntun\n#floppy\nloop\n',
      '/etc/aliases.db':
        '# ours\npostmaster:    root\nroot: zo\u00eb, "|log #1"  # who\n# between\nlast: x\nadded: root\n',
      '/etc/timezone': 'Europe/Paris\n',
      '/etc/default/locale': '# ours\nLANG="en_GB"\nLC_PAPER=C\n',
      '/etc/locale.gen': '# ours\nen_GB ISO-8859-1\n# en_GB.UTF-8 UTF-8\n',
    };
    for (const [path, text] of Object.entries(expected)) expect(machine.read(path)).toBe(text);
    expect(after).toMatch(/zoneinfo\/Europe\/Paris\n.* = 99\n.* = 2000\t3000$/);
    expect(await machine.sh('systemctl show-environment')).toContain('LANG=en_GB\n');
  });

  test('a kernel parameter that a reboot would undo fails', async () => {
    await machine.sh(`mkdir -p /run/sysctl.d; cd /etc/sysctl.d; rm -f 99-sysctl.conf
      echo 'net.ipv4.tcp_retries1 = 9' > 10-early.conf
      echo '-net/ipv4/tcp_syn_retries = 2' > zz-late.conf
      echo 'net.ipv4.tcp_retries2 = 9' > /run/sysctl.d/zz-late.conf`);
    const keep = (name: string, more = {}): States[string] => [
      'sysctl.present',
      { name: `net.ipv4.${name}`, value: 4, ...more },
    ];
    const states = sls({
      early: keep('tcp_retries1'),
      shadowed: keep('tcp_retries2'),
      late: keep('tcp_syn_retries'),
      classic: keep('tcp_orphan_retries', { config: '/etc/sysctl.conf' }),
    });
    const first = await machine.apply(states);
    const results = { early: true, shadowed: true, late: false, classic: false };
    expect(column(first, 'result')).toEqual(results);
    expect(first.late!.comment).toContain('be 2 after a reboot, as /etc/sysctl.d/zz-late.conf');
    expect(first.classic!.comment).toContain('does not read /etc/sysctl.conf');
    await machine.sh('ln -s ../sysctl.conf /etc/sysctl.d/99-sysctl.conf');
    expect(column(await machine.apply(states), 'result')).toEqual({ ...results, classic: true });
    await expect(
      evaluate(machine, "sysctl.persist('net.ipv4.tcp_orphan_retries', 5)"),
    ).rejects.toThrow('/etc/sysctl.conf is read after');
  });

  test('alternatives and debconf', async () => {
    const choice = (name: string, path: string, priority: number) => ({
      name,
      link: `/usr/bin/${name}`,
      path,
      priority,
    });
    await machine.sh(`touch /opt/v1 /opt/v1.1
      for name in one two three four; do
        update-alternatives --install /usr/bin/$name $name /opt/v1.1 20
        [ $name = one ] || update-alternatives --install /usr/bin/$name $name /opt/v1 10
      done
      update-alternatives --install /usr/bin/led led /opt/v1 10 --slave /opt/page page /opt/v1.1
      update-alternatives --set four /opt/v1`);
    const data = {
      'app/on': { type: 'boolean', value: 'false' },
      'app/secret': { type: 'password', value: ' a #b\\' },
      'app/port': { type: 'string', value: 80 },
    };
    const { dry, real } = await converge(
      machine,
      {
        one: ['alternatives.install', choice('one', '/opt/v1', 30)],
        kept: ['alternatives.install', choice('one', '/opt/v1.1', 20)],
        raised: ['alternatives.install', choice('led', '/opt/v1', 99)],
        two: ['alternatives.set', { path: '/opt/v1' }],
        three: ['alternatives.remove', { path: '/opt/v1.1' }],
        four: ['alternatives.auto'],
        five: ['alternatives.remove', { path: '/opt/v1' }],
        app: ['debconf.set', { data }],
      },
      'cd /etc/alternatives; readlink one two three four; cat /var/cache/debconf/config.dat',
    );
    expect(column(real, 'changes')).toEqual({
      one: choice('one', '/opt/v1', 30),
      kept: {},
      raised: choice('led', '/opt/v1', 99),
      two: { path: '/opt/v1' },
      three: { path: '/opt/v1' },
      four: { result: expect.stringContaining('using /opt/v1.1') },
      five: {},
      app: { 'app/on': 'false', 'app/secret': '(password hidden)', 'app/port': '80' },
    });
    expect(dry.app!.changes).toMatchObject({
      'app/port': 'New value: 80',
      'app/secret': 'New value: (password hidden)',
    });
    expect(await machine.sh('update-alternatives --display led | tail -2')).toBe(
      '/opt/v1 - priority 99\n  slave page: /opt/v1.1',
    );
    const moved = { 'app/on': data['app/on'], 'app/port': { type: 'string', value: 81 } };
    expect((await machine.apply(sls({ app: ['debconf.set', { data: moved }] }))).app).toEqual({
      result: true,
      changes: { 'app/port': '81' },
      comment: 'Unchanged answers: app/on ',
    });
  });

  test("an account's expiry may be a date", async () => {
    await machine.apply('temp: {user.present: [expire: 2030-01-02]}');
    expect(await machine.sh('LC_ALL=C chage -l temp')).toMatch(/Account expires\s*: Jan 02, 2030/);
  });

  test('the grains of a Xen guest whose init is SysV', async () => {
    machine.write({
      '/opt/sbin/init': '#!/bin/sh\n# SysVinit\n',
      '/tmp/cmdline': '/opt/sbin/init\0',
    });
    const script = `rm -f /.dockerenv; mount -t tmpfs none /run; mount -t tmpfs none /sys
      mkdir /sys/hypervisor; echo xen > /sys/hypervisor/type; mount --bind /tmp/cmdline /proc/1/cmdline
      for file in environ cgroup; do mount --bind /dev/null /proc/1/$file; done; exec "$@"`;
    const ask = ['--out=json', 'grains.item', 'init', 'virtual', 'virtual_subtype'];
    const ran = await machine.run([
      'unshare',
      '-m',
      'sh',
      '-ec',
      script,
      'sh',
      ...program('brine-call'),
      ...ask,
    ]);
    expect(ran.json().local).toEqual({
      init: 'sysvinit',
      virtual: 'xen',
      virtual_subtype: 'Xen PV DomU',
    });
  });

  test('debconf.set_file', async () => {
    machine.write({ '/srv/salt/answers': '# ours\r\nweb web/name string {{ word }} two\r\n' });
    const args = { source: 'salt://answers', template: 'jinja', context: { word: 'one' } };
    const text = sls({ web: ['debconf.set_file', args] });
    const outcomes = [];
    for (const flags of [['test=True'], [], ['test=True'], []]) {
      const { result, changes } = (await machine.apply(text, ...flags)).web!;
      outcomes.push([result, changes]);
    }
    expect(outcomes).toEqual([
      [null, {}],
      [true, { 'web/name': 'one two' }],
      [true, {}],
      [true, {}],
    ]);
  });

  test('bad values change nothing', async () => {
    const comments = await refusals(
      machine,
      {
        'net.ipv4.ip_default_ttl': ['sysctl.present', { value: 'many' }],
        'net.no_such': ['sysctl.present', { value: 1 }],
        'net/../../../tmp/own.conf': ['sysctl.present', { value: 1 }],
        'net.ipv4.ip_forward': ['sysctl.present', { value: '1\nnet.x = 1' }],
        modules: ['kmod.present', { mods: ['broken', 'unknown'], persist: true }],
        '-r': ['kmod.present'],
        lines: ['alias.present', { target: 'a\nroot: b' }],
        'a: b': ['alias.present', { target: 'c' }],
        'Mars/Olympus': ['timezone.system'],
        'xx_YY.UTF-8': ['locale.present'],
        xx_YY: ['locale.system'],
        two: ['alternatives.set', { path: '/opt/v' }],
        nothing: ['alternatives.auto'],
        six: ['alternatives.install', { link: '/usr/bin/six', path: '/opt/none', priority: 1 }],
        app: ['debconf.set', { data: { 'app/x': { type: 'text!', value: 1 } } }],
        file: ['debconf.set_file', { source: 'salt://none' }],
      },
      `cat /tmp/own.conf /etc/sysctl.d/* ${BOOT_MODULES} /etc/aliases /etc/timezone /etc/locale.gen /etc/default/locale`,
    );
    expect(comments).toMatchObject({
      'net.no_such': 'Failed to set net.no_such to 1: sysctl net.no_such does not exist',
      modules:
        'Kernel module unknown is unavailable\nFailed to load kernel module broken: modprobe: no such device',
      'Mars/Olympus': 'Can\'t find a local timezone "Mars/Olympus"',
      two: "Alternative /opt/v for two doesn't exist",
    });
  });

  test('the functions behind them', async () => {
    const expected = {
      "sysctl.get('net.ipv4.ip_default_ttl')": '99',
      "sysctl.persist('net.ipv4.ip_default_ttl', 99, '/tmp/own.conf')": 'Already set',
      "sysctl.assign('net.ipv4.ip_default_ttl', 70)": { 'net.ipv4.ip_default_ttl': '70' },
      "sysctl.show()['net.ipv4.ip_default_ttl']": '70',
      'kmod.mod_list(True)': ['loop', 'tun'],
      'kmod.lsmod()[0]': { module: 'br_netfilter', size: '4096', depcount: '0', deps: [] },
      "kmod.remove('tun')": ['tun'],
      'timezone.get_zone()': 'Europe/Paris',
      'timezone.get_hwclock()': 'UTC',
      'locale.get_locale()': 'en_GB',
      "locale.avail('C.utf-8')": true,
      "aliases.set_target('last', 'y')": true,
      "aliases.get_target('last')": 'y',
      "alternatives.show_current('two')": '/opt/v1',
      "alternatives.show_current('none')": false,
      "alternatives.show_link('two')": '/usr/bin/two',
      "debconf.show('app')[2]": ['app/secret', 'password', ' a #b\\'],
      "debconf.show('web')": [['web/name', 'string', 'one two']],
      "test.provider('service')": 'systemd_service',
      'nginx.version()': '1.22.1',
      "test.provider('pkg')": 'aptpkg',
      "status.pid('^/lib/systemd/systemd ')": '1',
      "status.procs()['1']['user']": 'root',
      "status.time('%Y')": expect.stringMatching(/^2\d{3}$/),
      'status.version()': machine.read('/proc/version').trim(),
      'status.all_status()': expect.objectContaining({
        meminfo: expect.objectContaining({
          MemTotal: { value: expect.stringMatching(/^\d+$/), unit: 'kB' },
        }),
        netdev: expect.objectContaining({
          lo: expect.objectContaining({ iface: 'lo', rx_errs: 0 }),
        }),
        uptime: expect.objectContaining({ users: 0 }),
        w: [],
      }),
    };
    const calls = Object.keys(expected);
    const serials = ["dnsutil.serial('a')", ...Array(2).fill("dnsutil.serial('a', True)")];
    const values = await evaluate(machine, ...calls, ...serials);
    expect(Object.fromEntries(calls.map((call, at) => [call, values[at]]))).toEqual(expected);
    const [today, ...stored] = values.slice(calls.length);
    expect(stored).toEqual([today, today.replace(/01$/, '02')]);
  });

  test('the functions that change them', async () => {
    machine.write({
      '/srv/salt/plain': 'db db/name string main\ndb db/blank string \n',
      '/srv/salt/templated': 'db db/port string {{ port }}\n',
      '/etc/locale.gen': '# de_DE ISO-8859-1\n',
    });
    await expectAnswers(machine, [
      ["alternatives.display('two')", expect.stringContaining('two - manual mode')],
      ["alternatives.check_exists('two', '/opt/v1.1')", true],
      ["alternatives.check_installed('two', '/opt/v1.1')", false],
      ["alternatives.auto('two')", expect.stringContaining('using /opt/v1.1')],
      ["alternatives.check_installed('two', '/opt/v1.1')", true],
      ["alternatives.set('two', '/opt/v1')", expect.stringContaining('using /opt/v1 ')],
      ["alternatives.remove('two', '/opt/v1')", expect.stringContaining('using /opt/v1.1')],
      ["alternatives.check_exists('two', '/opt/v1')", false],
      ["debconf.set_file('salt://plain')", true],
      ["debconf.set_template('salt://templated', 'jinja', {'port': 5432}, {'port': 1})", true],
      ["debconf.set('db', 'db/on', 'boolean', True)", true],
      ["debconf.set('db', 'db/name', 'string', 'two', 'words')", true],
      ['debconf.get_selections().db[0]', ['db/blank', 'string', '']],
      [
        'debconf.get_selections(False).db',
        [
          ['db/name', 'string', 'two words'],
          ['db/on', 'boolean', 'true'],
          ['db/port', 'string', '5432'],
        ],
      ],
      ["kmod.check_available('br-netfilter')", true],
      ["kmod.check_available('unknown')", false],
      ["kmod.is_loaded('tun')", false],
      ["kmod.load('tun')", ['tun']],
      ["kmod.is_loaded('tun')", true],
      ["kmod.load('br-netfilter', persist=True)", expect.any(Array)],
      ['kmod.mod_list(True)', ['br_netfilter', 'loop', 'tun']],
      ["locale.gen_locale('de_DE ISO-8859-1')", true],
      ['locale.list_avail()', expect.arrayContaining(['C', 'de_DE'])],
      ["locale.set_locale('de_DE')", true],
      ['locale.get_locale()', 'de_DE'],
      ["timezone.set_zone('Asia/Kolkata')", true],
      ["timezone.zone_compare('Asia/Kolkata')", true],
      ["timezone.zone_compare('Europe/Paris')", false],
      ["environ.setval('TZ', False, false_unsets=True)", null],
      ['timezone.get_zonecode()', 'IST'],
      ['timezone.get_offset()', '+0530'],
      ["timezone.set_hwclock('localtime')", true],
      ['timezone.get_hwclock()', 'localtime'],
      ["timezone.set_hwclock('UTC')", true],
      ['service.offline()', false],
    ]);
    expect(await machine.sh('readlink /etc/alternatives/two; tail -1 /etc/adjtime')).toBe(
      '/opt/v1.1\nUTC',
    );
  });

  test("Red Hat's files and programs", async () => {
    await machine.sh('rm /etc/locale.gen; mkdir -p /etc/sysconfig');
    machine.write({
      '/etc/brine/grains': 'os_family: RedHat\n',
      '/etc/sysconfig/clock': 'ZONE="UTC"\nUTC=true\n',
      '/usr/bin/update-alternatives':
        '#!/bin/sh\necho "java - status is auto."\necho "/opt/v1 - family jdk.x86_64 priority 18"\n',
    });
    const { real, after } = await converge(
      machine,
      {
        'Asia/Tokyo': ['timezone.system'],
        'fr_FR.ISO-8859-15@euro': ['locale.system'],
        java: ['alternatives.install', { link: '/usr/bin/java', path: '/opt/v1', priority: 18 }],
        auto: ['alternatives.auto', { name: 'java' }],
      },
      'cat /etc/sysconfig/clock /etc/locale.conf || true; locale -a',
    );
    expect([real.java!.changes, real.auto!.changes]).toEqual([{}, {}]);
    expect(after).toMatch(
      /^ZONE="Asia\/Tokyo"\nUTC=true\n.*LANG="fr_FR.ISO-8859-15@euro"\n.*fr_FR.iso885915@euro/s,
    );
  });
});
