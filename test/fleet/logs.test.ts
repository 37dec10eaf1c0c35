// What a minion's log shows of a state run, at each level.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Fleet } from '../support/fleet.ts';

const LEVELS = {
  usual: {},
  info: { log_level: 'info' },
  debug: { log_level: 'debug' },
  file: { log_level_logfile: 'info' },
};
const SLS = `
shown: {cmd.run: [name: 'TOKEN=x echo {{ pillar.password }}', onlyif: test 1 = 1]}
hushed: {cmd.run: [name: echo hushed-word, output_loglevel: quiet]}
private: {cmd.run: [name: 'true', unless: test private-word = a, no_log: True]}
`;

let fleet: Fleet;
const hosts = {};
/** Without the text of the SLS. */
const linesOf = (id: string) => hosts[id].log.replace(/^ {4}.*\n/gm, '');

beforeAll(async () => {
  fleet = await Fleet.create();
  const keys = join(fleet.root, 'gpg');
  mkdirSync(keys, { mode: 0o700 });
  const gpg = (args: string[], input = '') =>
    execFileSync('gpg', ['--homedir', keys, '--batch', ...args], {
      input,
      stdio: 'pipe',
    }).toString();
  gpg(['--passphrase', '', '--quick-generate-key', 'brine', 'future-default']);
  const password = gpg(['--armor', '--encrypt', '--recipient', 'brine'], 'hunter2-secret');
  fleet.write({
    'pillar/top.sls': "base: {'*': [a]}",
    'pillar/a.sls': `#!yaml|gpg\n${JSON.stringify({ password })}`,
    'salt/a.sls': SLS,
  });
  fleet.master.configure({ gpg_keydir: keys });
  await fleet.master.start();
  for (const [id, config] of Object.entries(LEVELS))
    hosts[id] = await fleet.addMinion(id, { config }).start();
  await fleet.ask('*', 'state.apply', 'a');
  await Promise.all(Object.values(hosts).map((host) => host.stop()));
  execFileSync('gpgconf', ['--homedir', keys, '--kill', 'all']);
});
afterAll(() => fleet.stop());

test('by default, a daemon logs no state or command', () => {
  expect(hosts.usual.log).toContain('connected to the master');
  expect(hosts.usual.log).not.toMatch(/state|echo/);
});

test('info names each state and program as it starts and ends', () => {
  expect(linesOf('info')).toMatch(
    /job \d+: state.apply[^]*Running state \[TOKEN=x echo \*{10}\] \(cmd.run, salt:..a.sls:2\)[^]*Executing command 'echo'\n.*Command 'echo' exited with 0.*\n.*Completed state \[TOKEN.*: changed after/,
  );
  expect(linesOf('info')).not.toContain('DEBUG');
});

test('debug adds guards, command lines, files and the rendered SLS', () => {
  for (const text of [
    "The onlyif condition 'test 1 = 1' is true",
    'Its command line is: TOKEN=x echo **********',
    "salt://a.sls in 'base' was fetched",
    "shown: {cmd.run: [name: 'TOKEN=x echo **********'",
  ])
    expect(hosts.debug.log).toContain(text);
});

test('no level shows a secret, a quiet command or the guard of a no_log state', () => {
  expect(hosts.debug.log + hosts.info.log).not.toContain('hunter2');
  expect(linesOf('debug')).not.toMatch(/hushed-word|private-word/);
});

test("the log file's level adds nothing to stderr", () => {
  expect(hosts.file.log).not.toContain('Running state');
  const written = readFileSync(join(hosts.file.root, 'var/log/brine/minion'), 'utf8');
  expect(written).toContain('Running state');
});
