import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { logTo } from '@brine/common/log/log.ts';
import { forgetSecrets, keepSecrets } from '@brine/common/log/secrets.ts';
import { bindArguments } from '@brine/common/registry/bind-arguments.ts';
import { repr } from '@brine/common/values/repr.ts';
import { dict } from '@brine/common/values/value.ts';
import { setval } from '../../packages/minion/src/functions/environ/index.ts';
import { asIdentity, findIdentity } from '../../packages/minion/src/host/accounts/run-as.ts';
import { runCommand } from '../../packages/minion/src/host/command.ts';
import { latest } from '../../packages/minion/src/states/git/index.ts';
import { Machine, MACHINE_NEEDS } from '../support/machine.ts';
import { need } from '../support/needs.ts';

const root = mkdtempSync(join(tmpdir(), 'accounts-'));
afterAll(() => rmSync(root, { recursive: true }));

const log = logTo('silent', () => {});
const newJob = (more = {}) => ({ log, environment: { ...process.env, ...more } });
const shell = { python_shell: true };
const sh = (script) => execFileSync('sh', ['-ec', script], { cwd: root, encoding: 'utf8' });

test("a variable that one job sets reaches its commands and no other job's", async () => {
  const job = newJob();
  await setval.run({ key: 'BRINE_STAGE', val: 'blue' }, job);
  expect((await runCommand(job, 'echo "$BRINE_STAGE"', shell)).stdout).toBe('blue');
  expect((await runCommand(newJob(), 'echo "$BRINE_STAGE"', shell)).stdout).toBe('');
});

test("a command starts in its user's home, and has HOME, though the minion has none", async () => {
  const { homedir } = userInfo();
  const { stdout } = await runCommand(newJob({ HOME: undefined }), 'pwd; echo "$HOME"', shell);
  expect(stdout).toBe(`${homedir}\n${homedir}`);
});

test("a decrypted value in a command is not in the shell's arguments", async (t) => {
  keepSecrets(['Pear7Tree']);
  t.onTestFinished(forgetSecrets);
  const command = 'word=Pear7Tree; cat /proc/$$/cmdline; env; cat; echo "${#word}"; exit 3';
  const { stdout, retcode } = await runCommand(newJob(), command, { ...shell, stdin: 'length ' });
  expect(stdout).not.toContain('Pear7Tree');
  expect([stdout.slice(-8), retcode]).toEqual(['length 9', 3]);
});

test("a timeout ends a command's children too", async () => {
  const command = `sleep 600 & echo $! > ${root}/pid; wait`;
  expect((await runCommand(newJob(), command, { ...shell, timeout: 2 })).ending).toBe('timed-out');
  const stat = `/proc/${readFileSync(`${root}/pid`, 'utf8').trim()}/stat`;
  await expect
    .poll(() => existsSync(stat) && !/\) Z /.test(readFileSync(stat, 'utf8')))
    .toBe(false);
});

test("a job's signal ends its command", async () => {
  const job = { ...newJob(), signal: AbortSignal.timeout(50) };
  await expect(runCommand(job, 'sleep 600', { timeout: 500 })).rejects.toThrow('job was stopped');
});

test("another user's variables are neither in arguments nor in force while root runs", async (t) => {
  need(t, 'root', 'setpriv');
  const given = { argv: ['/usr/bin/env'], env: { LD_LIBRARY_PATH: '/none', A: 'two "words' } };
  const { argv, env } = asIdentity(await findIdentity('daemon'), given);
  expect(argv.join(' ')).not.toContain('words');
  expect(env).not.toHaveProperty('LD_LIBRARY_PATH');
  expect(execFileSync(argv[0], argv.slice(1), { env, encoding: 'utf8' })).toBe(
    'LD_LIBRARY_PATH=/none\nA=two "words\n',
  );
});

test("git gets an address's password, but its arguments, config and results do not", async (t) => {
  need(t, 'git');
  sh(
    `git init -q origin; cd origin; git -c user.name=A -c user.email=a@example.test commit -qm one --allow-empty; git update-server-info`,
  );
  const git = sh('command -v git').trim();
  writeFileSync(`${root}/git`, `#!/bin/sh\necho "$*" >> ${root}/arguments\nexec ${git} "$@"\n`);
  chmodSync(`${root}/git`, 0o755);
  const server = createServer(({ url, headers }, response) => {
    const path = `${root}/origin/.git${url.split('?')[0]}`;
    if (headers.authorization !== `Basic ${btoa('ann:s3cret%@')}`) {
      response.writeHead(401, { 'www-authenticate': 'Basic realm="test"' }).end();
    } else if (existsSync(path)) response.end(readFileSync(path));
    else response.writeHead(404).end();
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  t.onTestFinished(() => void server.close());
  const name = `http://ann:s3cret%25%40@127.0.0.1:${server.address().port}/`;
  const { values } = bindArguments(latest.args, [], dict({ name, target: `${root}/clone` }));
  const environment = { PATH: `${root}:${process.env.PATH}`, no_proxy: '127.0.0.1' };
  const job = { ...newJob(environment), declaration: dict() };
  const { changes, comment } = await (await latest.plan(values, job)).apply();
  expect(repr(changes)).toContain(sh('git -C origin rev-parse HEAD').trim());
  expect(repr(changes) + comment + sh('cat arguments clone/.git/config')).not.toContain('s3cret');
  expect(await latest.plan(values, job)).toMatchObject({ kind: 'settled', result: true });
});

test('a dry run counts on a group that the run or a package may make', async (t) => {
  need(t, ...MACHINE_NEEDS);
  const machine = await Machine.start();
  t.onTestFinished(() => machine.stop());
  const sls =
    'ann: {group.present: [], user.present: [groups: [ann]]}\nbob: {user.present: [groups: [bob]]}';
  const { ann, bob } = await machine.apply(sls, 'test=True');
  expect([ann.result, ann.comment, bob.result]).toEqual([null, 'User ann set to be added', null]);
});

test('`local` keeps an account in /etc, beside one that a directory has', async (t) => {
  need(t, ...MACHINE_NEEDS, 'luseradd');
  const machine = await Machine.start();
  t.onTestFinished(() => machine.stop());
  machine.write({
    '/etc/nsswitch.conf': 'passwd: files extrausers\ngroup: files extrausers\nshadow: files\n',
    '/var/lib/extrausers/passwd': 'ann:x:5000:5000::/nfs/ann:/bin/sh\n',
    '/var/lib/extrausers/group': 'team:x:5000:\n',
  });
  expect(await machine.sh('id ann')).toContain('uid=5000(ann) gid=5000(team)');
  const present = `
team: {group.present: [local: True, gid: 5000]}
ann: {user.present: [local: True, uid: 5000, gid: team, shell: /bin/bash, groups: [adm], password: $6$a$b]}
twin: {user.present: [local: True, system: True, uid: 1, unique: False, home: /srv/twin]}`;
  const absent = `
ann: {user.absent: [local: True]}
team: {group.absent: [local: True]}`;
  const outcomes = async (sls) =>
    Object.values(await machine.apply(sls)).map(({ result, changes, comment }) =>
      result ? Object.keys(changes).length > 0 : comment,
    );

  expect(await outcomes(present)).toEqual([true, true, true]);
  expect(await outcomes(present)).toEqual([false, false, false]);
  expect(machine.read('/etc/passwd')).toContain('ann:x:5000:5000::/home/ann:/bin/bash');
  expect(machine.read('/etc/shadow')).toContain('ann:$6$a$b:');
  expect(await machine.sh('stat -c %u /home/ann /srv/twin')).toMatch(/^5000\n1\n?$/);
  expect(await outcomes(absent)).toEqual([true, true]);
  expect(await outcomes(absent)).toEqual([false, false]);
  expect(await machine.sh('getent passwd ann')).toContain('/nfs/ann');
});
