// A master that root starts, and that runs as the config's `user`.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { program, start, until } from '../support/fleet.ts';
import { Machine, MACHINE_NEEDS } from '../support/machine.ts';
import { unmet } from '../support/needs.ts';

const reason = unmet(...MACHINE_NEEDS, 'useradd');
const FOLDERS =
  '/var/lib/brine/master* /var/cache/brine/master /run/brine/master /var/log/brine/master';

describe.skipIf(reason)(`the master's user${reason ? ` (${reason})` : ''}`, () => {
  let machine: Machine;
  let master: ReturnType<typeof start> | undefined;
  // A copy, as the checkout may lie where only root can go.
  const argv = (name: string) => [program(name)[0]!, `/opt/brine/dist/${name}.cjs`];
  const use = (name: string, ...args: string[]) => machine.run([...argv(name), ...args]);
  const owners = () => machine.sh(`find ${FOLDERS} -printf '%u\\n' | sort -u`);
  const configure = (text: string) =>
    machine.write({ '/etc/brine/master': `auto_accept: True\n${text}` });

  async function stop() {
    if (master) await machine.sh('kill $(cat /run/master.pid)');
    expect((await master?.done)?.code ?? 0).toBe(0);
    master = undefined;
  }

  async function restart(config: string) {
    await stop();
    configure(config);
    master = start([...machine.prefix, ...argv('brine-master'), '--pid-file=/run/master.pid']);
    await until(
      'it is up',
      async () => (await machine.run(['grep', '.', '/run/master.pid'])).code === 0,
    );
  }

  beforeAll(async () => {
    machine = await Machine.start();
    const dist = program('brine')[1]!.replace(/\/brine\.cjs$/, '');
    machine.write({ '/etc/brine/minion': 'id: a\nmaster: 127.0.0.1\nenable_fqdns_grains: False' });
    await machine.sh(`groupadd readers && useradd -G readers -d /home/own own
      mkdir -p /opt/brine/node_modules /srv/salt /srv/pillar && cp -r ${dist} /opt/brine
      mount --bind ${dist}/../node_modules /opt/brine/node_modules
      mkdir -m 700 /var/lib/brine && chmod 600 /etc/brine/minion`);
  });
  afterAll(() => machine?.stop());

  test('brine-key makes the key for that user, before the master has ever run', async () => {
    configure('user: own');
    expect((await use('brine-key', '-F')).code).toBe(0);
    expect(await machine.sh('stat -c %U /var/lib/brine/master/pki/master.key')).toBe('own');
  });

  test("pillar runs with that user's groups and home, and root's programs leave no file of root's", async () => {
    machine.write({
      '/srv/pillar/top.sls': "base: {'*': [me]}",
      '/srv/pillar/me.sls': `me: {{ salt['cmd.shell']('echo $(id -Gn) $HOME') }}`,
      '/srv/salt/steps.sls': 'who: {cmd.run: [name: id -un]}',
    });
    await restart('user: own');
    expect((await use('brine-call', '--out=json', 'pillar.items')).json()).toEqual({
      local: { me: 'own readers /home/own' },
    });
    await use('brine-run', '--out-file=/root/out', 'state.orchestrate', 'steps');
    expect(machine.read('/root/out')).toMatch(/stdout:\s+own/);
    expect((await use('brine-key', '-yd', 'a')).code).toBe(0);
    expect(await owners()).toBe('own');
  });

  test.for([
    ['/srv/pillar/top.sls', 'pillar.items'],
    ['/srv/pillar/me.sls', 'pillar.items'],
    ['/srv/pillar', 'pillar.items'],
    ['/srv', 'pillar.items'],
    ['/srv/salt', 'cp.list_master'],
    ['/srv/salt/site', 'cp.list_master'],
    ['/srv/salt/site/a', 'cp.get_dir salt://site /tmp/site'],
    ['/srv/salt/top.sls', 'state.show_top'],
  ])('%s, if that user cannot read it, fails %s', async ([path, call]) => {
    machine.write({ '/srv/salt/site/a': 'a', '/srv/salt/top.sls': "base: {'*': [steps]}" });
    await machine.sh(`chmod o-rx,g-rx ${path}`);
    const logged = master!.seen.stderr.length;
    const { code, stdout, stderr } = await use('brine-call', ...call!.split(' '));
    await machine.sh(`chmod a+rX ${path}`);
    expect(code).toBe(1);
    await until(
      'the answer or the log says why',
      () => /permission denied/i.test(stdout + stderr + master!.seen.stderr.slice(logged)),
      10_000,
    );
  });

  test('an edit of `user` takes nothing from the master that is running', async () => {
    configure('user: nobody');
    expect((await use('brine-key')).code).toBe(0);
    expect((await use('brine-master')).stderr).toContain('another brine-master is running');
    expect(await owners()).toBe('own');
  });

  test('what root restores is handed over, but not what a link there leads to', async () => {
    await stop();
    await machine.sh(
      'cd /var/lib/brine/master && chown -R root . && ln -s /etc/shadow /etc/brine .',
    );
    await restart('user: own');
    expect(await owners()).toBe('own');
    expect(await machine.sh('stat -c %U /etc/shadow /etc/brine /etc/brine/minion | sort -u')).toBe(
      'root',
    );
  });

  test('without `user`, the folders go back to root', async () => {
    await restart('');
    expect(await owners()).toBe('root');
    await stop();
  });

  test.for([
    ['user: missing', "/etc/brine/master:2: user: there is no user 'missing'"],
    ['user: own\ncachedir: /var/cache/brine', '/var/cache/brine holds /var/cache/brine/minion'],
    [
      'user: own\ncachedir: /srv/brine\nfile_roots: {base: [/srv/brine/tree]}',
      'holds /srv/brine/tree',
    ],
    ['user: own\ncachedir: /opt/brine', '/opt/brine holds /opt/brine/dist'],
    ['user: own\npki_dir: /etc/brine', '/etc/brine holds /etc/brine'],
  ])('%j is refused', async ([config, message]) => {
    configure(config!);
    expect((await use('brine-master', '--check-config')).code).toBe(1);
    expect(await use('brine-master')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(message!),
    });
    expect(await owners()).toBe('root');
  });

  test('only root can switch users', async () => {
    configure('user: nobody');
    const asOwn = ['setpriv', '--reuid=own', ...argv('brine-master'), '--check-config'];
    expect((await machine.run(asOwn)).stderr).toContain("only root can switch to 'nobody'");
  });
});
