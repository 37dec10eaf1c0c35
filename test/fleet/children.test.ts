// A daemon's child processes, while its build or its config is replaced under it.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadMinionConfig } from '../../packages/common/src/config/minion.ts';
import { identify, livePid } from '../../packages/common/src/process/process-tree.ts';
import { decode, encode } from '../../packages/common/src/protocol/codec.ts';
import { toPlain } from '../../packages/common/src/values/convert.ts';
import { checkout, Fleet, until, type Host } from '../support/fleet.ts';
import { linesIn, stoppedAfter } from '../support/jobs.ts';
import { need } from '../support/needs.ts';

const reactor = [{ go: ['salt://go.sls'] }];
const reaction = { 'salt/go.sls': "go: {caller.cmd.run: [args: [cmd: 'echo >> @ROOT@/reacted']]}" };

async function reacts(fleet: Fleet) {
  await fleet.runner('event.send', 'go', '{}');
  await until('it has reacted', () => linesIn(join(fleet.root, 'reacted')).length > 0, 20_000);
}

/** Starts a daemon from a copy of the build, and gives the copy's folder. */
async function startCopy(host: Host) {
  const dist = join(host.root, 'dist');
  cpSync(join(checkout, 'dist'), dist, { recursive: true });
  symlinkSync(join(checkout, 'node_modules'), join(host.root, 'node_modules'));
  host.options.prefix = ['sh', '-c', `p=${dist}/\${1##*/}; shift; exec "$0" "$p" "$@"`];
  await host.start();
  host.options.prefix = [];
  return dist;
}

test.concurrent('children run the build of their daemon, when it is off the disk', async (t) => {
  const fleet = await stoppedAfter(t, Fleet.create({ config: { reactor } }));
  fleet.write({
    ...reaction,
    'salt/_grains/a.mjs': "export const a = () => ({ a: 'JavaScript' });",
    'salt/_grains/b.py': "import salt.utils.path\ndef b():\n    return {'b': 'Python'}",
    'pillar/top.sls': "base: {'*': [a]}",
    'pillar/a.sls': 'a: 1',
  });
  rmSync(await startCopy(fleet.master), { recursive: true });
  const dist = await startCopy(fleet.addMinion('web'));
  rmSync(dist, { recursive: true });
  fleet.write({ 'web/dist/minion-worker.cjs': 'process.exit(3)', 'web/dist/lib/brine.pack': '' });

  expect(await fleet.ask('web', 'cmd.run', 'echo ran')).toEqual({ web: 'ran' });
  expect(await fleet.ask('web', 'pillar.items')).toEqual({ web: { a: 1 } });
  await fleet.ask('web', 'saltutil.sync_grains');
  expect(await fleet.ask('web', 'grains.item', 'a', 'b')).toEqual({
    web: { a: 'JavaScript', b: 'Python' },
  });
  await reacts(fleet);
});

test.concurrent("grains outlast the daemon's launcher and working folder", async (t) => {
  const fleet = await stoppedAfter(t, Fleet.start({}));
  const dist = await startCopy(fleet.addMinion('web'));
  // With a worker that is already warm, this tests the grains alone.
  await fleet.ask('web', 'cmd.run', 'echo');
  rmSync(dist, { recursive: true });
  expect(await fleet.ask('web', 'saltutil.refresh_grains')).toEqual({ web: true });
  expect(await fleet.ask('web', 'grains.item', 'id', 'saltpath')).toEqual({
    web: { id: 'web', saltpath: dist },
  });

  fleet.write({ 'gone/file': '' });
  const prefix = ['sh', '-c', `cd ${fleet.root}/gone && rm -r "$PWD" && exec "$0" "$@"`];
  const called = await fleet.addMinion('db', { prefix }).call('--local', 'grains.item', 'uid');
  expect(called.json()).toEqual({ local: { uid: process.getuid!() } });
});

test.concurrent('reactions and scheduled runners outlast a half-edited config', async (t) => {
  const args = ['cmd.run', 'echo >> @ROOT@/scheduled'];
  const schedule = { tick: { function: 'salt.cmd', args, seconds: 1 } };
  const fleet = await stoppedAfter(t, Fleet.start({}, reaction, { config: { reactor, schedule } }));
  const { master } = fleet;
  // Only the daemon's folder is spoilt, as `brine-run` must read a config too.
  Object.assign(master, { etc: `${master.etc}.sound` }).configure({});
  fleet.write({ 'master/etc/master': 'reactor: [' });
  await reacts(fleet);
  const runs = () => linesIn(join(fleet.root, 'scheduled')).length;
  const before = runs();
  await until('it has run twice more', () => runs() > before + 1, 20_000);
  expect(master.log).not.toContain('failed');
});

test.concurrent(
  "a state run uses its daemon's grains, and so outlasts a half-edited config",
  async (t) => {
    const fleet = await stoppedAfter(
      t,
      Fleet.start(
        { web: {} },
        {
          'salt/_grains/role.py':
            "def role():\n    open('@ROOT@/collected', 'a').write('\\n')\n    return {'role': 'db'}\n",
          'salt/s.sls': '{{ grains.role }}: test.nop',
        },
      ),
    );
    await fleet.brine('web', 'saltutil.sync_all');
    const collections = () => linesIn(join(fleet.root, 'collected')).length;
    const before = collections();
    fleet.write({ 'web/etc/minion': 'x: [' });
    const ran = await fleet.brine('web', 'state.apply', 's');
    expect(ran).toMatchObject({ code: 0, stdout: expect.stringContaining('ID: db') });
    expect([before > 0, collections()]).toEqual([true, before]);
  },
);

test.concurrent('a grain module that never yields dies with its daemon', async (t) => {
  const module = `import { existsSync, writeFileSync } from 'node:fs';
    export function spin() {
      if (!existsSync('@ROOT@/spin')) return;
      writeFileSync('@ROOT@/pid', process.pid + '\\n');
      for (;;);
    }`;
  const fleet = await stoppedAfter(t, Fleet.create());
  const config = { file_client: 'local', file_roots: { base: ['@ROOT@/salt'] } };
  const web = fleet.addMinion('web', { config });
  fleet.write({ 'salt/_grains/a.mjs': module });
  await web.call('saltutil.sync_grains');
  fleet.write({ spin: '' });
  web.launch();
  const pid = Number(await until('it spins', () => linesIn(join(fleet.root, 'pid'))[0]));
  const worker = identify(pid);
  t.onTestFinished(() => {
    if (livePid(worker)) process.kill(pid, 'SIGKILL');
  });
  expect(livePid(worker)).toBe(pid);
  await web.stop('SIGKILL');
  await until('it has gone', () => !livePid(worker), 5000);
});

test.concurrent('a daemon of 0.1.0 can run a job in the installed worker', async (t) => {
  const fleet = await stoppedAfter(t, Fleet.start({}));
  const web = await fleet.addMinion('web').start();
  await web.stop();
  const worker = fork(join(checkout, 'dist/minion-worker.cjs'), {
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    serialization: 'advanced',
    execArgv: [],
  });
  t.onTestFinished(() => void worker.kill());
  const heard = [];
  worker.on('message', (message) => heard.push(decode(message)));
  const calls = [{ fun: 'cmd.run', args: ['echo restarted'], kwargs: {} }];
  // Every field that 0.1.0 sends, and no other.
  worker.send(
    encode({
      ticket: '20260102030405060708',
      spec: encode({ calls, target: 'web', targetType: 'glob', user: 'root' }),
      id: 'web',
      configDir: web.etc,
      config: loadMinionConfig(web.etc).raw.data,
      grains: { id: 'web' },
      environment: { PATH: process.env.PATH },
    }),
  );
  const isNote = (message) => ['log', 'progress'].includes(message.get('type'));
  const returned = await until('it has answered', () => heard.find((each) => !isNote(each)));
  expect(toPlain(returned.set('value', decode(returned.get('value'))))).toMatchObject({
    type: 'return',
    value: 'restarted',
    retcode: 0,
    success: true,
    out: 'nested',
    interrupted: false,
  });
  worker.disconnect();
  expect(await once(worker, 'exit')).toEqual([0, null]);
});

test.concurrent("a module's own message never gives its answer to the next job", async (t) => {
  const module = `import { defineFunction } from 'brine';
    const sending = (message) => defineFunction({ summary: 'Sends.', args: {}, effect: 'changes-host',
      async run() {
        process.send(message);
        return new Promise((resolve) => setTimeout(resolve, 1000, 'sent'));
      },
    });
    export const [text, bytes] = [sending('ready'), sending(Buffer.from('ready'))];`;
  const files = { 'salt/_modules/noisy.mjs': module };
  const fleet = await stoppedAfter(t, Fleet.start({ web: {} }, files));
  await fleet.ask('web', 'saltutil.sync_modules');
  expect(await fleet.ask('web', 'noisy.text')).toEqual({ web: 'sent' });
  expect((await fleet.brine('web', 'noisy.bytes')).stdout).toContain('could not run the job');
  expect(await fleet.ask('web', 'cmd.run', 'sleep 1; echo next')).toEqual({ web: 'next' });
});

test.concurrent("a child leaves no zombie under a container's first process", async (t) => {
  need(t, 'root', 'namespaces');
  const fleet = await stoppedAfter(t, Fleet.create());
  const config = { file_client: 'local', file_roots: { base: ['@ROOT@/salt'] } };
  const web = fleet.addMinion('web', { config, prefix: ['unshare', '-pf', '--mount-proc'] });
  fleet.write({ 'salt/_grains/a.mjs': 'export const a = () => ({ a: 1 });' });
  await web.call('saltutil.sync_grains');
  const command = 'sleep {{ grains.a }}; grep -h ^State: /proc/[0-9]*/status';
  const { local: states } = (await web.call('cmd.run', command, 'template=jinja')).json();
  expect(states).toContain('sleeping');
  expect(states).not.toContain('zombie');
});
