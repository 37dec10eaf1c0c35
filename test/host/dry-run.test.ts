import { readFileSync } from 'node:fs';
import { release } from 'node:os';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { toPlain } from '@brine/common/values/convert.ts';
import { loadYaml } from '@brine/common/yaml/load.ts';
import { builtInStates } from '@brine/minion/states/built-in.ts';
import { APT_NEEDS } from '../support/apt-machine.ts';
import { sls, type States } from '../support/converge.ts';
import { program, until } from '../support/fleet.ts';
import { Machine, type StateResult } from '../support/machine.ts';
import { unmet } from '../support/needs.ts';

const read = (name: string) => readFileSync(new URL(name, import.meta.url), 'utf8');
const EXAMPLES = toPlain(loadYaml(read('dry-run.yaml'), 'dry-run.yaml')) as Record<string, object>;

/** The states that leave the host alone in a real run too, with their results. All others must be pending. */
const SETTLED: Record<string, boolean> = {
  'environ.setenv': true,
  'file.accumulated': true,
  'file.exists': true,
  'file.missing': true,
  'grains.exists': true,
  'test.check_pillar': true,
  'test.fail_without_changes': false,
  'test.nop': true,
  'test.show_notification': true,
  'test.succeed_without_changes': true,
};

const KEY = 'AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA';
const UNIT = '[Service]\nExecStart=sleep infinity\n[Install]\nWantedBy=multi-user.target\n';
const FILES = {
  '/etc/aliases': 'old: root\n',
  '/etc/brine/grains': 'one: 1\nmany: [a]\n',
  '/etc/brine/master': 'auto_accept: true\ninterface: 127.0.0.1\n',
  '/etc/brine/minion.d/beacons.conf': `beacons:
    load: [{averages: {1m: [0, 1000]}}]
    paused: [{beacon_module: status}, {enabled: false}]`,
  '/etc/brine/minion.d/jobs.conf': `schedule:
    running: {function: test.ping, days: 1}
    paused: {function: test.ping, days: 1, enabled: false}`,
  '/etc/default/locale': 'LANG=C\n',
  '/etc/fstab': 'old /mnt/old tmpfs defaults 0 0\n',
  '/etc/locale.gen': '# en_GB.UTF-8 UTF-8\n',
  '/etc/remote/minion':
    'id: machine\nmaster: 127.0.0.1\nroot_dir: /var/cache/remote\nenable_fqdns_grains: false\n',
  '/home/old/.ssh/authorized_keys': 'ssh-rsa AAAAoldA\n',
  '/home/old/.ssh/known_hosts': `old ssh-ed25519 ${KEY}\n`,
  '/srv/python/old-1.dist-info/METADATA': 'Metadata-Version: 2.1\nName: old\nVersion: 1\n',
  '/srv/salt/answers': 'tool tool/b string x\n',
  '/srv/salt/change.patch': '--- file\n+++ file\n@@ -1,2 +1,2 @@\n-a=1\n+a=2\n #b=2\n',
  '/srv/salt/crontab': '* * * * * new\n',
  '/srv/salt/folder/inner': 'x',
  '/srv/salt/touch.sh': '#!/bin/sh\ntouch /srv/w/ran\n',
  '/srv/salt/touch.sls': '/srv/w/ran: file.touch',
  '/srv/w/app.ini': '[main]\na = 1\n',
  '/srv/w/file': 'a=1\n#b=2\n',
  '/usr/lib/systemd/system/down.service': UNIT,
  '/usr/lib/systemd/system/up.service': UNIT,
  // The machine may not touch the kernel's modules or swap, so these only note the attempt.
  '/usr/local/sbin/lsmod': '#!/bin/sh\necho Module Size Used by; echo loop 4096 0\n',
  '/usr/local/sbin/modprobe': '#!/bin/sh\ntouch /srv/w/ran\n',
  '/usr/local/sbin/rmmod': '#!/bin/sh\ntouch /srv/w/ran\n',
  '/usr/local/sbin/swapon': '#!/bin/sh\ntouch /srv/w/ran\n',
  [`/usr/lib/modules/${release()}/kernel/tun.ko`]: '',
};

const PSQL = 'runuser -u postgres -- psql -XAtq';
const SET_UP = `cd /
useradd old; groupadd olds; chown -R old /home/old
printf '%s\\n' '# Lines below here are managed by Salt, do not edit' OLD=x '* * * * * old' | crontab -
update-alternatives --install /usr/local/bin/thing thing /bin/true 1
update-alternatives --install /usr/local/bin/thing thing /bin/false 2
update-alternatives --set thing /bin/true
mkdir /srv/w/empty
tar -C /srv/w -cf /srv/w/pack.tar file
commit() { git -C /srv/origin -c user.name=a -c user.email=a@b commit -qm x --allow-empty; }
git init -q /srv/origin; commit; git clone -q /srv/origin /srv/clone; commit; git -C /srv/origin tag next
iptables -N old; iptables -A old -j ACCEPT
nft 'add table own; add chain own old { type filter hook input priority 0; }; add rule own old accept'
mkdir /mnt/old; mount /mnt/old
apt-get -qq update; apt-get -qq install tool=1.0-1 extra; apt-mark hold extra
systemctl -q enable --now up; ln -s /dev/null /etc/systemd/system/masked.service; systemctl daemon-reload
site=$(python3 -m site --user-site); mkdir -p $site; cp -r /srv/python/* $site
rm -rf /etc/postgresql/*; install -d -o postgres /run/postgresql
pg_createcluster $(ls /usr/lib/postgresql | tail -1) test -p 5432 -d /var/cache/postgres -l /var/log/postgres \\
  --locale C.UTF-8 -o fsync=off -o autovacuum=off -- --no-sync
pg_ctlcluster --skip-systemctl-redirect $(ls /etc/postgresql) test start >/dev/null 2>&1
${PSQL} -c 'CREATE ROLE old' -c 'CREATE DATABASE old' -c 'GRANT CREATE ON DATABASE old TO old'`;

/** Every file that a state could change, by its time of change, and what is kept elsewhere. Caches are left out. */
const LOOK = `cd /
find /etc /home /mnt /root/.ssh /root/.gitconfig /srv /usr/local/*bin /usr/lib/locale /usr/lib/systemd/system \\
  /var/cache/debconf /var/lib/dpkg /var/lib/brine/minion/file_backup /var/spool $(python3 -m site --user-site) \\
  -printf '%p %C@\\n' 2>/dev/null || true
iptables -S; nft list ruleset; grep /mnt/ /proc/mounts; cat /proc/sys/net/ipv4/ip_default_ttl
systemctl show -p ActiveState,MainPID up down
${PSQL} -c 'SELECT txid_snapshot_xmax(txid_current_snapshot())'
${program('brine-key').join(' ')} -L`;

test('every built-in state has an example for the dry run', async () => {
  expect(Object.keys(EXAMPLES)).toEqual([...(await builtInStates.all()).keys()].toSorted());
});

const TOOLS = ['systemctl', 'pg_createcluster', 'iptables', 'nft', 'crontab', 'git', 'locale-gen'];

describe.skipIf(unmet(...APT_NEEDS, ...TOOLS))('a dry run of every built-in state', () => {
  let machine: Machine;
  afterAll(() => machine?.stop());
  beforeAll(async () => {
    machine = await Machine.start({ systemd: true });
    await machine.sh(read('../support/apt-machine.sh'));
    machine.write(FILES);
    await machine.sh(SET_UP);
    await machine.run(['systemd-run', ...program('brine-master')]);
    await machine.run(['systemd-run', ...program('brine-minion'), '-c', '/etc/remote']);
    const ping = [...program('brine'), 'machine', 'test.ping'];
    await until('the minion answers', async () => (await machine.run(ping)).code === 0);
  }, 120_000);

  test('changes nothing, with watch actions too', { timeout: 120_000 }, async () => {
    const [states, steps]: [States, States] = [{ trigger: ['test.succeed_with_changes'] }, {}];
    for (const [fun, state] of await builtInStates.all()) {
      const watches = state.onWatch !== undefined &&
        !fun.startsWith('test.') && { watch: ['trigger'], listen: ['trigger'] };
      (state.orchestrates ? steps : states)[fun] = [fun, { ...EXAMPLES[fun], ...watches }];
    }
    machine.write({ '/srv/salt/states.sls': sls(states), '/srv/salt/steps.sls': sls(steps) });

    const before = await machine.sh(LOOK);
    const applied = await machine.call('state.apply', 'states', 'test=True', 'pillar={key: 1}');
    const orchestrate = ['--out=json', 'state.orchestrate', 'steps', 'test=True'];
    const orchestrated = await machine.run([...program('brine-run'), ...orchestrate]);
    expect((await machine.sh(LOOK)).split('\n')).toEqual(before.split('\n'));

    // A state that failed, or had nothing to do, would have proved nothing.
    const results = [applied.json().local, ...Object.values(orchestrated.json().data)]
      .flatMap((run) => Object.values<StateResult & { __id__: string }>(run))
      .filter(({ __id__ }) => __id__ in EXAMPLES);
    expect(results.filter(({ __id__, result }) => result !== (SETTLED[__id__] ?? null))).toEqual(
      [],
    );
    expect(results).toHaveLength(Object.keys(EXAMPLES).length);
  });
});
