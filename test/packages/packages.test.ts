// The packages, on machines that boot and have no Node of their own.
import { mkdtempSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { VERSION } from '../../packages/common/src/version.ts';
import { PROGRAMS } from '../../scripts/programs.mjs';
import { checkout, program, run, until } from '../support/fleet.ts';
import { Machine, MACHINE_NEEDS } from '../support/machine.ts';
import { unmet } from '../support/needs.ts';

const TOOLS = ['apt', 'dnf', 'rpmbuild', 'dpkg-scanpackages', 'createrepo_c', 'lintian', 'man'];
const reason = unmet(...MACHINE_NEEDS, 'systemctl', 'an official Node', 'logrotate', ...TOOLS);
const NEXT = '99.0.0';

/** It waits for a file, and only then needs a child process, Python, and the add-on for attributes. */
const SLOW_SLS = `
wait: {cmd.run: [name: 'touch /run/waiting; until [ -e /run/go ]; do sleep 0.1; done']}
/etc/motd: {file.managed: [contents: later]}
python: {module.run: [own.answer: []]}
sync: {module.run: [saltutil.sync_grains: []]}
release: {module.run: [test.versions_information: []]}
`;

describe.skipIf(reason)(`the packages${reason ? ` (${reason})` : ''}`, { timeout: 300_000 }, () => {
  let folder: string;
  const sh = async (script: string) => {
    const { code, stdout, stderr } = await run(['sh', '-ec', script], { cwd: folder });
    expect(code, stdout + stderr).toBe(0);
    return stdout.trim();
  };

  async function bareMachine({ keepsNode = false } = {}) {
    const machine = await Machine.start({ systemd: true, shared: [folder] });
    await machine.sh(`
      rm -rf /etc/brine /etc/apt/sources.list /etc/apt/sources.list.d/* /var/lib/apt/lists/*
      mkdir -p /srv/salt /etc/dpkg/dpkg.cfg.d && rm -f /etc/dpkg/dpkg.cfg.d/* /var/lib/man-db/auto-update`);
    if (!keepsNode) await machine.sh('while node=$(command -v node); do rm "$node"; hash -r; done');
    return machine;
  }

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), 'brine-packages-'));
    const build = `${process.execPath} ${checkout}/scripts/package/index.mjs`;
    await sh(`chmod 755 .
      ${build} --out ${folder}/first
      ${build} --out ${folder}/next --set-version ${NEXT} --only deb rpm
      cd next && dpkg-scanpackages . >Packages && createrepo_c -q .`);
  }, 600_000);
  afterAll(() => rmSync(folder, { recursive: true, force: true }));

  test('lintian finds nothing but what the overrides justify', async () => {
    expect(await sh('lintian --allow-root --fail-on error,warning first/*.deb')).not.toMatch(
      /^[EW]:/m,
    );
  });

  test('the tarball runs from any folder, through a link too, on its own code', async () => {
    await sh(`mkdir 'a b' && tar -xf first/*.tar.gz -C 'a b' --strip-components=1
      printf 'id: a\\nroot_dir: ${folder}/root\\n' >minion`);
    symlinkSync(join(folder, 'a b/bin/brine-call'), join(folder, 'call'));
    const said = await sh(
      `XDG_CACHE_HOME=${folder}/cache ./call -c . --local --out=txt cmd.run 'echo $PATH; readlink /proc/$PPID/exe'`,
    );
    expect(said.match(/a b.*/g)).toEqual(['a b/lib/brine/node']);
    // A copy of the pack there would mean that the Node had refused the code which came with it.
    expect(await sh('ls')).not.toContain('cache');
  });

  test('the notices cover what is bundled, and Node', async () => {
    const notices = await sh(
      'dpkg-deb --fsys-tarfile first/*.deb | tar -xO ./usr/share/doc/brine/copyright',
    );
    for (const name of [
      'zod',
      'nunjucks',
      'zeromq',
      'libsql',
      '@napi-rs/xattr',
      'pgpass',
      'Node.js',
    ])
      expect(notices).toMatch(new RegExp(`^${name} v?\\d`, 'm'));
    expect(notices).toContain('Mozilla Public License');
    expect(notices).not.toMatch(/^(vitest|esbuild|acorn) /m);
  });

  describe('the .deb', () => {
    let master: Machine;
    let minion: Machine;
    const property = (machine: Machine, unit: string, name: string) =>
      machine.sh(`systemctl show --value -p ${name} ${unit}`);
    const brine = (...args: string[]) => master.run(['brine', '--out=json', '--static', ...args]);
    const runner = async (...args: string[]) =>
      (await master.run(['brine-run', '--out=json', ...args])).json();

    beforeAll(async () => {
      [master, minion] = await Promise.all([bareMachine(), bareMachine()]);
      await sh(`ip link add eth0 netns ${master.pid} type veth peer name eth0 netns ${minion.pid}`);
      for (const [i, machine] of [master, minion].entries()) {
        await machine.sh(`ip address add 192.0.2.${i + 1}/24 dev eth0 && ip link set eth0 up
          echo 192.0.2.1 master.example.com >>/etc/hosts
          cp ${folder}/first/*.deb /tmp`);
      }
    });
    afterAll(() => Promise.all([master?.stop(), minion?.stop()]));

    test("the README's commands lead to a first ping", async () => {
      const section = /## From nothing[^]*?\n## /.exec(
        readFileSync(`${checkout}/README.md`, 'utf8'),
      )![0];
      const [, onMaster, onMinion, accepting] = Array.from(
        section.matchAll(/```sh\n([^]*?)```/g),
        (found) => `cd /tmp\n${found[1]}`,
      );
      const fingerprintIn = (text: string) => /(\w\w:){31}\w\w/.exec(text)![0];
      const ofMaster = fingerprintIn(await master.sh(onMaster!));
      const ofMinion = fingerprintIn(
        await minion.sh(onMinion!.replace('THE_FINGERPRINT', ofMaster)),
      );
      await until('its key has come', async () => (await master.sh('brine-key')).includes('web1'));
      const said = await master.sh(accepting!, 'y\n');
      expect(fingerprintIn(said)).toBe(ofMinion);
      expect(said).toMatch(/web1:\n +True$/);
    });

    test('what was not enabled has not started, and Node is on no PATH', async () => {
      expect(await property(minion, 'brine-master', 'ActiveState')).toBe('inactive');
      expect(await property(master, 'brine-minion', 'UnitFileState')).toBe('disabled');
      expect((await brine('web1', 'cmd.which', 'node')).json()).toEqual({ web1: null });
    });

    test.for(PROGRAMS)('%s has a man page with all its options, and completion', async (name) => {
      const page = await minion.sh(`MANWIDTH=200 man --warnings ${name} 2>&1`);
      const flags = (await minion.sh(`${name} --help`)).match(/(?<=^ {2}(-\w, )?)--[\w-]+/gm)!;
      expect(page).toMatch(new RegExp(`^${name.toUpperCase()}\\(1\\)`));
      expect(flags.filter((flag) => !page.includes(flag))).toEqual([]);
      const script = `/usr/share/bash-completion/completions/${name}`;
      expect(await minion.sh(`bash -c '. ${script}; complete -p ${name}'`)).toContain('_brine');
    });

    test('the master moves to its own user, with its keys, and pillar has a place to write', async () => {
      master.write({
        '/etc/brine/master.d/own.conf': 'user: brine\next_pillar: [cmd_yaml: /usr/local/bin/probe]',
        '/usr/local/bin/probe': `#!/bin/sh\ncd /var/lib/brine/master/ext_pillar && id -un >who && echo "who: $(cat who)"`,
        '/srv/salt/motd.sls': '/etc/motd: {file.managed: [contents_pillar: who]}',
      });
      await master.sh('systemctl restart brine-master');
      const status = await master.sh(
        `cat /proc/${await property(master, 'brine-master', 'MainPID')}/status`,
      );
      expect(status).toMatch(/^CapPrm:\s0+$/m);
      expect((await brine('web1', 'state.apply', 'motd')).code).toBe(0);
      expect(minion.read('/etc/motd')).toBe('brine\n');
      await master.sh(`echo logged >>/var/log/brine/master
        logrotate -f /etc/logrotate.d/brine && brine-key -L && brine-run jobs.list_jobs`);
      expect(
        await master.sh('find /var/lib/brine/master* /var/log/brine/master ! -user brine'),
      ).toBe('');
    });

    test('the folders follow `user`, or a drop-in with User=, and systemd leaves them alone', async () => {
      const owners = `find /var/lib/brine/master* /var/cache/brine/master /run/brine/master /var/log/brine/master -printf '%u\\n' | sort -u`;
      const restart = (config: string, unit: string) => {
        master.write({
          '/etc/brine/master.d/own.conf': config,
          '/etc/systemd/system/brine-master.service.d/a.conf': `[Service]\nExecStartPost=/bin/true\n${unit}`,
        });
        return master.sh(
          `systemctl daemon-reload; systemctl restart brine-master; brine web1 test.ping >&2; ${owners}`,
        );
      };
      expect(await restart('', '')).toBe('root');
      expect(await restart('user: root\nlog_file: /var/log/elsewhere', '')).toBe('root');
      expect(await restart('', 'User=brine')).toBe('brine');
      expect(await restart('user: brine', '')).toBe('brine');
    });

    test('an orchestration goes on through a restart of a master that has its own user', async () => {
      master.write({
        '/srv/salt/steps.sls': `
first: {salt.function: [name: cmd.run, tgt: web1, arg: ['touch /run/begun; sleep 2']]}
second: {salt.function: [name: test.ping, tgt: web1, require: [first]]}`,
      });
      const ran = master.run(['brine-run', 'state.orchestrate', 'steps']);
      await until('it has begun', async () => (await minion.sh('ls /run')).includes('begun'));
      await master.sh('systemctl restart brine-master');
      expect(await ran).toMatchObject({ code: 0, stdout: expect.stringContaining('Succeeded: 2') });
    });

    test.for(['brine-key', 'brine-call --local test.ping'])(
      '%s tells other users that they may not read its config',
      async (command) => {
        const refused = await master.run(['runuser', '-u', 'nobody', '--', ...command.split(' ')]);
        expect(refused).toMatchObject({
          code: 1,
          stderr: expect.stringContaining('Run this as root'),
        });
      },
    );

    test('one job upgrades the fleet, while another finishes on the old build', async () => {
      master.write({
        '/etc/brine/minion.d/own.conf': 'id: boss\nmaster: 127.0.0.1',
        '/srv/salt/slow.sls': SLOW_SLS,
        '/srv/salt/_modules/own.py': 'def answer():\n    return 42',
        '/srv/salt/_grains/own.mjs': 'export const own = () => ({ own: 1 });',
      });
      await master.sh(
        'systemctl enable --now brine-minion; until brine-key -ya boss; do sleep 0.2; done',
      );
      for (const machine of [master, minion]) {
        await machine.sh(`echo 'deb [trusted=yes] file:${folder}/next ./' >/etc/apt/sources.list
          echo 'grains: {edited: yes}' >>/etc/brine/minion`);
      }
      await brine('web1', 'saltutil.sync_modules');
      const slow = brine('web1', 'state.apply', 'slow');
      await until('it is under way', async () => (await minion.sh('ls /run')).includes('waiting'));

      const upgraded = await brine('*', 'pkg.install', 'brine', 'refresh=True');
      const change = { brine: { old: `${VERSION}-1`, new: `${NEXT}-1` } };
      expect([upgraded.json(), upgraded.code]).toEqual([{ boss: change, web1: change }, 0]);
      expect(await runner('manage.versions')).toEqual({
        'Up to date': { boss: NEXT, web1: NEXT },
        Master: NEXT,
      });
      expect((await brine('*', 'grains.get', 'edited')).json()).toEqual({ boss: true, web1: true });

      // Whatever the job still needs of its build, it cannot take from the disk.
      await minion.sh('mv /usr/lib/brine /usr/lib/away && touch /run/go');
      const finished = await slow;
      await minion.sh('mv /usr/lib/away /usr/lib/brine');
      expect(finished.code, finished.stdout).toBe(0);
      expect(finished.stdout).toContain(`"Brine": "${VERSION}"`);
    });

    test('a daemon whose config the new release refuses stays up, and the job fails', async () => {
      minion.write({
        '/etc/other/minion': minion.read('/etc/brine/minion.d/master.conf'),
        '/etc/systemd/system/brine-minion.service.d/a.conf':
          '[Service]\nEnvironment=BRINE_CONFIG_DIR=/etc/other',
      });
      await minion.sh(
        'systemctl daemon-reload; systemctl restart brine-minion; echo "engines: [a]" >>/etc/other/minion',
      );
      const pid = await property(minion, 'brine-minion', 'MainPID');
      const failed = await brine('web1', 'pkg.install', 'brine', 'reinstall=True');
      expect(failed).toMatchObject({
        code: 1,
        stdout: expect.stringContaining('/etc/other/minion:4: engines'),
      });
      expect(await property(minion, 'brine-minion', 'MainPID')).toBe(pid);

      await brine('web1', 'file.comment', '/etc/other/minion', '^engines');
      expect((await brine('web1', 'pkg.install', 'brine')).code).toBe(0);
      expect(await property(minion, 'brine-minion', 'MainPID')).not.toBe(pid);
    });

    test.for(['remove', 'purge'])('apt %s stops the daemons, and keeps the keys', async (verb) => {
      await master.sh(`apt ${verb} -y brine`);
      expect((await master.run(['pgrep', '-x', 'brine-m(aster|inion)'])).stdout).toBe('');
      expect(
        await master.sh(
          "find /usr/bin /usr/lib /etc/systemd -maxdepth 3 -name 'brine*' ! -name '*.d'",
        ),
      ).toBe('');
      expect((await master.sh('ls /etc/brine')).split('\n').includes('minion')).toBe(
        verb === 'remove',
      );

      await master.sh('apt install -y brine');
      expect(await property(master, 'brine-master', 'ActiveState')).toBe('inactive');
      await master.sh('systemctl enable --now brine-master');
      expect((await brine('--deliver-within=60', 'web1', 'test.ping')).json()).toEqual({
        web1: true,
      });
    });
  });

  test('the .rpm installs in a scratch root, and runs a state there', async () => {
    const machine = await bareMachine();
    onTestFinished(() => machine.stop());
    // The root's base system is this machine's, without Node.
    await machine.sh(`mkdir /scratch /tmp/upper /tmp/work && cd /scratch
      mkdir -p usr proc dev tmp etc srv/salt && ln -s usr/bin usr/sbin usr/lib usr/lib64 .
      mount -t overlay -o lowerdir=/usr,upperdir=/tmp/upper,workdir=/tmp/work overlay usr
      cp /etc/passwd /etc/group /etc/os-release etc && mount --rbind /dev dev && echo old >etc/motd
      echo "/etc/motd: {file.managed: [contents: '{{ grains.brineversion }}']}" >srv/salt/motd.sls
      rpm --root /scratch --install --nodeps ${folder}/first/*.rpm
      chroot /scratch brine-call --local --id=a state.apply motd`);
    expect(machine.read('/scratch/etc/motd')).toBe(`${VERSION}\n`);
    expect(machine.read('/scratch/etc/passwd')).toMatch(/^brine:/m);
    expect(await machine.sh('rpm --root /scratch --verify --nodeps brine')).toBe('');
  });

  test('with dnf, a job upgrades the .rpm, and its removal keeps the keys', async () => {
    const machine = await bareMachine();
    onTestFinished(() => machine.stop());
    // rpm knows nothing of what dpkg has installed, so a package claims it.
    machine.write({
      '/tmp/base.spec': `Name: base\nVersion: 1\nRelease: 1\nSummary: -\nLicense: -\n${(await sh('rpm -qpR first/*.rpm')).replace(/^(rpmlib|config).*/gm, '').replace(/^./gm, 'Provides: $&')}\n%description\n%files`,
      '/etc/yum.repos.d/next.repo': `[next]\nbaseurl=file://${folder}/next\ngpgcheck=0\n`,
      '/usr/lib/os-release': 'ID=rocky\nID_LIKE=rhel\nNAME="Rocky Linux"\nVERSION_ID=9.4',
      '/etc/dnf/vars/releasever': '9',
      '/etc/dnf/dnf.conf': '[main]\nplugins=0\n',
    });
    await machine.sh(`rpmbuild --quiet -bb --define '_rpmdir /tmp' /tmp/base.spec
      rpm --install /tmp/*/base-*.rpm ${folder}/first/*.rpm
      echo 'auto_accept: True' >>/etc/brine/master
      printf 'id: a\\nmaster: 127.0.0.1\\n' >>/etc/brine/minion
      systemctl enable --now brine-master brine-minion
      until brine a test.ping; do sleep 0.2; done`);
    const json = async (command: string) => JSON.parse(await machine.sh(`${command} --out=json`));
    expect(await json('brine a pkg.install brine')).toEqual({
      a: { brine: { old: `${VERSION}-1`, new: `${NEXT}-1` } },
    });
    expect(await json('brine-run manage.versions')).toEqual({
      'Up to date': { a: NEXT },
      Master: NEXT,
    });

    await machine.sh('rpm --erase brine');
    expect((await machine.run(['pgrep', '-x', 'brine-m(aster|inion)'])).stdout).toBe('');
    expect(await machine.sh("find /usr/lib /etc/systemd -maxdepth 3 -name 'brine*'")).toBe('');
    expect(machine.read('/etc/brine/minion')).toContain('id: a');
    expect(await machine.sh('ls /var/lib/brine/*/pki')).toMatch(/master\.key[^]*minion\.key/);
  });

  test('a host moves from npm to the .deb as the manual says, with a daemon that keeps failing', async () => {
    const machine = await bareMachine({ keepsNode: true });
    onTestFinished(() => machine.stop());
    machine.write({
      '/etc/brine/minion': 'id: kept\nmaster: 127.0.0.1',
      '/etc/brine/master': 'database_url: postgres://127.0.0.1:1/none',
      '/etc/group': `${machine.read('/etc/group')}brine:x:987:\n`,
      '/tmp/brine/package.json': readFileSync(`${checkout}/package.json`, 'utf8').replace(
        /"(scripts|workspaces|dependencies)"/g,
        '"x$1"',
      ),
    });
    await machine.sh(`cp -r ${checkout}/dist /tmp/brine && ln -s ${checkout}/node_modules /node_modules
      npm install --global --offline --install-links /tmp/brine
      cp ${checkout}/packaging/*.service /etc/systemd/system && cp ${folder}/first/*.deb /tmp
      systemctl enable --now brine-minion && systemctl start --no-block brine-master`);
    await machine.sh(
      `sed -i 's|^ExecStart=.*|ExecStart=${program('brine-minion').join(' ')}|' /etc/systemd/system/brine-minion.service`,
    );
    const shadowed = await machine.run(['sh', '-c', 'dpkg --force-confold -i /tmp/*.deb']);
    expect(shadowed).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('starts another copy'),
    });

    await machine.sh('dpkg --remove brine; systemctl enable --now brine-minion');
    const page = readFileSync(`${checkout}/docs/upgrading.md`, 'utf8');
    await machine.sh(`cd /tmp\n${/## From npm[^]*?```sh\n([^]*?)```/.exec(page)![1]}`);
    const running = 'readlink /proc/$(systemctl show --value -p MainPID brine-minion)/exe';
    expect(await machine.sh(`${running}; brine-call --local --out=txt grains.get id`)).toBe(
      '/usr/lib/brine/node\nlocal: kept',
    );
  });

  test('the SLS for Salt installs a minion, and then settles', async () => {
    const machine = await bareMachine({ keepsNode: true });
    onTestFinished(() => machine.stop());
    machine.write({
      '/etc/salt/minion': 'id: web7\nmaster: 127.0.0.1',
      '/etc/salt/grains': 'role: web',
    });
    await machine.sh(
      `cp -r ${checkout}/examples/from-salt/brine /srv/salt && cp ${folder}/first/*.deb /srv/salt/brine`,
    );
    const call = [...program('brine-call'), '-c', '/etc/salt', '--local', '--out=json'];
    const apply = (...args: string[]) => machine.run([...call, 'state.apply', 'brine', ...args]);
    const pillar = `pillar={brine: {master_finger: '${Array(32).fill('12').join(':')}'}}`;

    expect((await apply()).code).toBe(1);
    const first = await apply(pillar);
    expect(first.code, first.stdout).toBe(0);
    expect(
      await machine.sh(
        'systemctl is-active brine-minion; brine-call --local --out=txt grains.item id role',
      ),
    ).toBe("active\nlocal: {'id': 'web7', 'role': 'web'}");
    const again = Object.values<{ changes: object }>((await apply(pillar)).json().local);
    expect(again.map(({ changes }) => changes)).toEqual(Array(6).fill({}));
  });
});
