// Runs a master and three minions on loopback, in a scratch folder, on the tree in examples/.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  closeSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as wait } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

const ROLES = { web1: 'web', web2: 'web', db1: 'db' };
const START_MS = 60_000;

const { keep } = parseArgs({ options: { keep: { type: 'boolean' } } }).values;
const checkout = fileURLToPath(new URL('..', import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), 'brine-demo-'));
const daemons = [];
const interrupt = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => interrupt.abort());
process.stdout.on('error', () => interrupt.abort());

const quoted = (word) =>
  /^[\w./:=@,-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
const programFile = (name) => join(checkout, 'dist', `${name}.cjs`);

function launch(name, host, args, options) {
  return spawn(process.execPath, [programFile(name), '-c', join(scratch, host), ...args], options);
}

async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

function startDaemon(role, host, config) {
  const folder = join(scratch, host);
  mkdirSync(folder);
  const lines = Object.entries({ root_dir: folder, ...config }).map(
    ([key, value]) => `${key}: ${JSON.stringify(value)}\n`,
  );
  writeFileSync(join(folder, role), lines.join(''));
  const log = openSync(join(folder, 'log'), 'w');
  const daemon = launch(`brine-${role}`, host, [], { stdio: ['ignore', log, log] });
  closeSync(log);
  daemons.push({ daemon, exited: once(daemon, 'exit') });
}

async function logged(host, text) {
  const log = () => readFileSync(join(scratch, host, 'log'), 'utf8');
  for (const end = Date.now() + START_MS; !log().includes(text);) {
    const died = daemons.some(({ daemon }) => daemon.exitCode !== null);
    if (died || Date.now() > end) throw new Error(`${host} did not start:\n${log()}`);
    await wait(50, undefined, { signal: interrupt.signal });
  }
}

async function show(comment, name, ...args) {
  interrupt.signal.throwIfAborted();
  console.log(`\n# ${comment}\n$ ${[name, ...args].map(quoted).join(' ')}`);
  const [status] = await once(
    launch(name, 'master', args, { stdio: ['ignore', 'inherit', 'inherit'] }),
    'exit',
  );
  if (status !== 0) throw new Error(`${name} exited with ${status}`);
}

async function startFleet() {
  const [ret_port, publish_port] = await freePorts(2);
  const examples = join(checkout, 'examples');
  startDaemon('master', 'master', {
    interface: '127.0.0.1',
    ret_port,
    publish_port,
    timeout: 30,
    file_roots: { base: [join(examples, 'states')] },
    pillar_roots: { base: [join(examples, 'pillar/base')], lib: [join(examples, 'pillar/lib')] },
  });
  for (const [id, role] of Object.entries(ROLES)) {
    const config = { id, master: '127.0.0.1', master_port: ret_port, enable_fqdns_grains: false };
    startDaemon('minion', id, { ...config, grains: { role } });
  }
  await logged('master', 'listening on');
  for (const id of Object.keys(ROLES)) await logged(id, 'not accepted yet');
}

async function tour() {
  await show('Three minions have offered their keys.', 'brine-key', '-L');
  await show('Accept them.', 'brine-key', '-A', '-y');
  for (const id of Object.keys(ROLES)) await logged(id, 'connected to the master');
  await show('Ping them all.', 'brine', '*', 'test.ping');
  await show('Target by a grain.', 'brine', '-G', 'role:web', 'grains.item', 'role', 'os');
  await show(
    'Each has its own pillar. The top file lists lib first, so base wins.',
    'brine',
    '*',
    'pillar.items',
  );
  await show('Ask why.', 'brine', 'web1', 'pillar.explain', 'site:workers');
  await show('A dry run.', 'brine', 'web1', 'state.apply', 'test=True');
  await show('Apply it.', 'brine', 'web1', 'state.apply');
  await show(
    'A second run changes nothing.',
    'brine',
    'web1',
    'state.apply',
    '--state-output=terse',
  );
}

async function stayUp() {
  const bin = join(scratch, 'bin');
  mkdirSync(bin);
  for (const name of ['brine', 'brine-call', 'brine-cp', 'brine-key', 'brine-run']) {
    const script = `#!/bin/sh\nexec ${quoted(process.execPath)} ${quoted(programFile(name))} "$@"\n`;
    writeFileSync(join(bin, name), script, { mode: 0o755 });
  }
  console.log(`
The fleet is up. In another terminal:

  export PATH=${quoted(bin)}:$PATH BRINE_CONFIG_DIR=${quoted(join(scratch, 'master'))}
  brine '*' test.ping
  brine-run jobs.list_jobs
  brine-call -c ${quoted(join(scratch, 'web1'))} pillar.items

Edits in examples/ show in the next job. Ctrl-C stops the fleet and removes ${scratch}.`);
  await Promise.race([
    once(interrupt.signal, 'abort'),
    Promise.all(daemons.map(({ exited }) => exited)),
  ]);
}

try {
  await startFleet();
  await tour();
  if (keep) await stayUp();
} catch (error) {
  if (!interrupt.signal.aborted) console.error(error.message);
  process.exitCode = 1;
} finally {
  for (const { daemon } of daemons) daemon.kill();
  await Promise.all(daemons.map(({ exited }) => exited));
  rmSync(scratch, { recursive: true, force: true });
}
