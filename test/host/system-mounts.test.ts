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
import { Machine, MACHINE_NEEDS } from '../support/machine.ts';
import { unmet } from '../support/needs.ts';

const LOOK = 'cat /etc/fstab /proc/swaps; grep /mnt/ /proc/mounts || true';
const UUID = '0a1b2c3d-1111-2222-3333-444455556666';
const OTHERS = '# caf\u00e9\n\nUUID=abc  /  ext4  errors=remount-ro  0  1  # root\n';
const tmpfs = (args = {}): States[string] => [
  'mount.mounted',
  { device: 'tmpfs', fstype: 'tmpfs', mkmnt: true, ...args },
];

describe.skipIf(unmet(...MACHINE_NEEDS, 'blkid', 'mkswap'))('mount', () => {
  let machine: Machine;
  afterAll(() => machine.stop());
  beforeAll(async () => {
    machine = await Machine.start();
    machine.write({
      '/etc/fstab': `${OTHERS}/tmp/old.swap none swap sw,pri=5 0 0\n`,
      '/tmp/swaps': 'Filename Type Size Used Priority\n',
      '/usr/sbin/swapon':
        '#!/bin/sh\nfor path; do :; done\ntest -f "$path" || { echo "swapon: cannot open $path" >&2; exit 255; }\necho "$path file 1020 0 -2" >>/tmp/swaps\n',
    });
    await machine.sh(`mount --bind /tmp/swaps /proc/swaps
      mkdir /tmp/source /mnt/tagged /mnt/plain /mnt/listed; touch /tmp/old.swap
      truncate -s 1M /tmp/new.swap; mkswap -q -L spare -U ${UUID} /tmp/new.swap 2>/dev/null
      mount -t tmpfs /tmp/new.swap /mnt/tagged`);
  });

  test('mounts, and adds to fstab', async () => {
    const { dry, real, after } = await converge(
      machine,
      {
        '/mnt/a': tmpfs({ opts: 'size=1M,mode=0750,uid=daemon,noatime,nofail,exec,x-note' }),
        '/mnt/b c/': tmpfs({ opts: ['nosuid', 'size=10%', 'mode=1777'], pass_num: 2 }),
        '/mnt/once': tmpfs({ persist: false }),
        '/mnt/plain': tmpfs({ mount: false }),
        '/mnt/bound': tmpfs({ device: '/tmp/source', fstype: 'none', opts: 'bind' }),
        '/mnt/tagged': tmpfs({ device: `UUID=${UUID.toUpperCase()}`, persist: false }),
        '/tmp/new.swap': ['mount.swap'],
        '/tmp/old.swap': ['mount.swap'],
        listed: ['mount.fstab_present', { fs_file: '/mnt/listed/', fs_vfstype: 'tmpfs' }],
        tag: [
          'mount.fstab_present',
          {
            name: '/tmp/new.swap',
            mount_by: 'label',
            fs_file: '/mnt/l',
            fs_vfstype: 'xfs',
            mount: false,
          },
        ],
      },
      LOOK,
    );
    const added = { mount: true, persist: 'new' };
    const figures = { type: 'file', size: '1020', used: '0', priority: '-2' };
    expect(column(real, 'changes')).toEqual({
      '/mnt/a': added,
      '/mnt/b c/': added,
      '/mnt/once': { mount: true },
      '/mnt/plain': { persist: 'new' },
      '/mnt/bound': added,
      '/mnt/tagged': {},
      '/tmp/new.swap': { ...figures, persist: 'new' },
      '/tmp/old.swap': figures,
      listed: { persist: 'new' },
      tag: { persist: 'new' },
    });
    expect(dry['/mnt/a']!.comment).toBe('/mnt/a would be created and mounted');
    expect(machine.read('/etc/fstab')).toBe(`${OTHERS}/tmp/old.swap none swap sw,pri=5 0 0
tmpfs\t\t/mnt/a\ttmpfs\tsize=1M,mode=0750,uid=daemon,noatime,nofail,exec,x-note\t0 0
tmpfs\t\t/mnt/b\\040c\ttmpfs\tnosuid,size=10%,mode=1777\t0 2
tmpfs\t\t/mnt/plain\ttmpfs\tdefaults\t0 0
/tmp/source\t\t/mnt/bound\tnone\tbind\t0 0
/tmp/new.swap\t\tnone\tswap\tdefaults\t0 0
listed\t\t/mnt/listed\ttmpfs\tdefaults\t0 0
LABEL=spare\t\t/mnt/l\txfs\tdefaults\t0 0
`);
    expect(after).toContain('tmpfs /mnt/a tmpfs rw,noatime,size=1024k,mode=750,uid=1');
    expect(after).toContain('listed /mnt/listed tmpfs');
  });

  test('answers about what is mounted', async () => {
    const [active, fstab, usage, inodes, ...rest] = await evaluate(
      machine,
      'mount.active()',
      'mount.fstab()',
      'disk.usage()',
      'disk.inodeusage()',
      "disk.percent('/mnt/a')",
      "status.diskusage('/mnt/a', 'no-such-*')",
      "mount.is_mounted('/mnt/plain')",
      "mount.get_mount_from_path('/mnt/a/x/y')",
      "mount.set_fstab('/mnt/plain', 'tmpfs', 'tmpfs', 'ro', test=True)",
      "mount.swapon('/tmp/old.swap')['new']",
    );
    expect(active['/mnt/once']).toMatchObject({ device: 'tmpfs', fstype: 'tmpfs' });
    expect(fstab['/']).toEqual({
      device: 'UUID=abc',
      fstype: 'ext4',
      opts: ['errors=remount-ro'],
      dump: '0',
      pass: '1',
    });
    expect(usage['/mnt/a']).toEqual({
      filesystem: 'tmpfs',
      '1K-blocks': '1024',
      used: '0',
      available: '1024',
      capacity: '0%',
    });
    expect(inodes['/mnt/b c']).toMatchObject({ filesystem: 'tmpfs', used: '1' });
    expect(rest).toEqual([
      '0%',
      { '/mnt/a': { available: 2 ** 20, total: 2 ** 20 } },
      false,
      '/mnt/a',
      'change',
      false,
    ]);
  });

  test('remounts, replaces and removes', async () => {
    await machine.sh("mount -t tmpfs above '/mnt/b c'");
    const { real, after } = await converge(
      machine,
      {
        '/mnt/a': tmpfs({ opts: 'size=2m,mode=0750,uid=1,nodev' }),
        '/mnt/once': tmpfs({ device: 'other', persist: false }),
        '/mnt/tagged': tmpfs({ device: 'x', device_name_regex: ['/tmp/.*swap'], persist: false }),
        '/mnt/bound': tmpfs({ device: '/tmp/source', fstype: 'none', opts: 'bind,ro' }),
        '/mnt/b c': ['mount.unmounted', { persist: true }],
        '/mnt/listed': ['mount.unmounted', { device: 'listed' }],
        '/mnt/plain': ['mount.unmounted', { device: 'another', persist: true }],
        'LABEL=spare': ['mount.fstab_absent', { fs_file: '/mnt/l' }],
        listed: [
          'mount.fstab_present',
          { fs_file: '/mnt/listed', fs_vfstype: 'tmpfs', fs_mntops: 'ro' },
        ],
      },
      LOOK,
    );
    const remounted = (options: string) => ({
      umount: `Forced remount because options (${options}) changed`,
      persist: 'update',
    });
    expect(column(real, 'changes')).toEqual({
      '/mnt/a': remounted('noatime,nodev,size=2048k'),
      '/mnt/once': {
        umount: "Forced unmount because devices don't match. Wanted: other, current: tmpfs",
        mount: true,
      },
      '/mnt/tagged': {},
      '/mnt/bound': remounted('ro'),
      '/mnt/b c': { umount: true, persist: 'purged' },
      '/mnt/listed': { umount: true },
      '/mnt/plain': {},
      'LABEL=spare': { persist: 'removed' },
      listed: { persist: 'change' },
    });
    expect(after).toContain('tmpfs /mnt/a tmpfs rw,nodev,relatime,size=2048k');
    expect(after).toMatch(/ \/mnt\/bound tmpfs ro/);
    expect(after).not.toMatch(/b\\040c|spare/);
    expect(after.startsWith(OTHERS)).toBe(true);
  });

  test('remounts for a watch', async () => {
    const results = await machine.apply(
      sls({
        trigger: ['test.succeed_with_changes'],
        '/mnt/once': tmpfs({
          device: 'other',
          opts: 'noexec',
          hidden_opts: 'noexec',
          persist: false,
          watch: ['trigger'],
        }),
      }),
    );
    expect(results['/mnt/once']!.comment).toBe('/mnt/once remounted');
    expect(await machine.sh(LOOK)).toContain('other /mnt/once tmpfs rw,noexec');
  });

  test('what cannot be mounted stays out of fstab, and displaces nothing', async () => {
    const comments = await refusals(
      machine,
      {
        '/mnt/missing': tmpfs({ mkmnt: false }),
        '/mnt/plain': tmpfs({ opts: 'no-such-option' }),
        '/mnt/once': tmpfs({ device: '/dev/nothing' }),
        '/mnt/a': ['mount.unmounted', { device: 'other', persist: true }],
        '/tmp/none.swap': ['mount.swap'],
        '/mnt/x': tmpfs({ device: '--all' }),
        '/mnt/y': tmpfs({ opts: 'ro\nx /x tmpfs ro' }),
      },
      LOOK,
    );
    expect(comments).toMatchObject({
      '/mnt/missing': 'Mount directory is not present',
      '/mnt/once': 'There is no device /dev/nothing, so other stays mounted',
      '/mnt/a': 'tmpfs is mounted at /mnt/a, not other',
      '/tmp/none.swap': 'swapon: cannot open /tmp/none.swap',
      '/mnt/x': expect.stringContaining('start with -'),
      '/mnt/y': expect.stringContaining('a single line'),
    });
  });

  test("a password reaches mount's helper outside its arguments, and options that are never listed settle", async () => {
    machine.write({
      '/sbin/mount.cifs': '#!/bin/sh\necho "$PASSWD: $*" >>/tmp/helped; mount -t tmpfs "$1" "$2"\n',
    });
    const share = tmpfs({
      device: '//nas/a',
      fstype: 'cifs',
      opts: 'password=Pear7,seal',
      persist: false,
    });
    await converge(machine, { '/mnt/share': share }, 'cat /tmp/helped 2>&1 || true');
    expect(machine.read('/tmp/helped')).toBe('Pear7: //nas/a /mnt/share -o rw,seal\n');
  });

  test("Ceph's secret reaches its helper in a private file, which then goes", async () => {
    machine.write({
      '/sbin/mount.ceph':
        '#!/bin/sh\nfile=${4##*secretfile=}\necho "$(cat $file) $(stat -c %a $file) $4" >/tmp/ceph; mount -t tmpfs "$1" "$2"\n',
    });
    const opts = 'name=app,secret=QUJD==';
    const ceph = tmpfs({ device: 'mon:/', fstype: 'ceph', opts, persist: false });
    expect(await machine.apply(sls({ '/mnt/ceph': ceph }))).toMatchObject({
      '/mnt/ceph': { result: true },
    });
    const [told, file] = machine.read('/tmp/ceph').trim().split('secretfile=');
    expect(told).toBe('QUJD== 400 rw,name=app,');
    expect((await machine.run(['test', '-e', file!])).code).toBe(1);
  });

  test('a remount that leaves an option unlisted warns, and is not repeated', async () => {
    await machine.sh('mkdir /mnt/quiet; mount -t tmpfs quiet /mnt/quiet');
    const quiet = tmpfs({ device: 'quiet', opts: 'inode32', persist: false });
    machine.write({ '/srv/salt/quiet.sls': sls({ '/mnt/quiet': quiet }) });
    const warnings = [expect.stringContaining('does not list inode32 for /mnt/quiet')];
    for (const changed of [['umount'], []]) {
      const { local } = (await machine.call('state.apply', 'quiet')).json();
      const [state] = Object.values<{ changes: object }>(local);
      expect([state, Object.keys(state!.changes)]).toMatchObject([
        { result: true, warnings },
        changed,
      ]);
    }
  });

  test('mount: False makes the folder alone, and match_on chooses the line to replace', async () => {
    machine.write({ '/tmp/matched': 'later /mnt/before tmpfs ro 0 0\n' });
    const later = { device: 'later', mount: false, config: '/tmp/matched', match_on: 'device' };
    const look =
      'cat /tmp/matched; find /mnt -maxdepth 1 -name later; grep later /proc/mounts || :';
    const { after } = await converge(machine, { '/mnt/later': tmpfs(later) }, look);
    expect(after).toBe('later\t\t/mnt/later\ttmpfs\tdefaults\t0 0\n/mnt/later');
  });

  test('the functions that change', async () => {
    machine.write({
      '/tmp/fstab': `${OTHERS}own /mnt/own tmpfs defaults 0 0\n`,
      '/usr/sbin/swapoff':
        '#!/bin/sh\nkept=$(grep -v "^$2 " /tmp/swaps); echo "$kept" >/tmp/swaps\n',
      '/tmp/own.swap': '',
    });
    await expectAnswers(machine, [
      ["mount.mount('/mnt/own', 'own', True, 'tmpfs', 'size=1M,noexec')", true],
      ["mount.get_device_from_path('/mnt/own/x')", 'own'],
      [
        "mount.active(extended=True)['/mnt/own']",
        expect.objectContaining({
          device: 'own',
          device_uuid: null,
          major: '0',
          root: '/',
          opts: expect.arrayContaining(['rw', 'noexec']),
          superopts: expect.arrayContaining(['size=1024k']),
        }),
      ],
      ["mount.remount('/mnt/own', 'own', fstype='tmpfs', opts='ro')", true],
      ["mount.active()['/mnt/own'].opts[0]", 'ro'],
      ["mount.umount('/mnt/own')", true],
      ["mount.umount('/mnt/own')", '/mnt/own does not have anything mounted'],
      ["mount.remount('/mnt/own', 'anew', fstype='tmpfs')", true],
      ["mount.rm_fstab('/mnt/own', 'other', '/tmp/fstab')", true],
      ["mount.fstab('/tmp/fstab') | list", ['/', '/mnt/own']],
      ["mount.rm_fstab('/mnt/own', 'own', '/tmp/fstab')", true],
      ["mount.swapon('/tmp/own.swap').new", true],
      ["mount.swaps()['/tmp/own.swap']", { type: 'file', size: '1020', used: '0', priority: '-2' }],
      ["mount.swapoff('/tmp/own.swap')", true],
      ["mount.swapoff('/tmp/own.swap')", null],
    ]);
    expect(machine.read('/tmp/fstab')).toBe(OTHERS);
    expect(await machine.sh('findmnt -no SOURCE /mnt/own')).toBe('anew');
  });
});
