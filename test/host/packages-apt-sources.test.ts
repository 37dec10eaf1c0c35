import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { APT_NEEDS, countRefreshes, startAptMachine } from '../support/apt-machine.ts';
import { start, until } from '../support/fleet.ts';
import type { Machine } from '../support/machine.ts';
import { unmet } from '../support/needs.ts';
import { transcript, type States } from '../support/transcript.ts';

const lacking = unmet(...APT_NEEDS);

// The tests share one machine, and each starts from what the last left.
describe.skipIf(lacking)(`apt sources ${lacking ?? ''}`, () => {
  let machine: Machine;
  beforeAll(async () => void (machine = await startAptMachine()));
  afterAll(() => machine.stop());

  const apply = (states: States) => transcript(machine, states);
  const predict = (states: States) => transcript(machine, states, 'test=True');

  const list = '/etc/apt/sources.list.d/vendor.list';
  const signed = 'deb [signed-by=/etc/apt/keyrings/vendor.gpg] file:/srv/apt vendor main';

  test('a signed repository', async () => {
    machine.write({ [list]: 'deb file:/srv/gone old main\n' });
    const states = {
      repo: {
        'pkgrepo.managed': {
          name: signed,
          file: list,
          clean_file: true,
          key_url: 'salt://vendor.asc',
          aptkey: false,
        },
      },
      package: { 'pkg.installed': { name: 'vendored' } },
    };
    expect(await predict(states)).toMatchInlineSnapshot(`
      "repo: null {repo:deb [signed-by=/etc/apt/keyrings/vendor.gpg] file:/srv/apt vendor main}
        Package repo 'deb [signed-by=/etc/apt/keyrings/vendor.gpg] file:/srv/apt vendor main' would be configured. This may cause pkg states to behave differently than stated if this action is repeated without test=True, due to the differences in the configured repositories.
      package: null {vendored:{new:installed,old:}}
        The following packages would be installed/updated: vendored"
    `);
    expect(await apply(states)).toMatchInlineSnapshot(`
      "repo: true {repo:deb [signed-by=/etc/apt/keyrings/vendor.gpg] file:/srv/apt vendor main}
        Configured package repo 'deb [signed-by=/etc/apt/keyrings/vendor.gpg] file:/srv/apt vendor main'
      package: true {vendored:{old:,new:1.0}}
        The following packages were installed/updated: vendored"
    `);
    expect(await apply(states)).toMatchInlineSnapshot(`
      "repo: true {}
        Package repo 'deb [signed-by=/etc/apt/keyrings/vendor.gpg] file:/srv/apt vendor main' already configured
      package: true {}
        All specified packages are already installed"
    `);
    expect([machine.read(list), await countRefreshes(machine)]).toEqual([`${signed}\n`, '1']);
    await machine.sh('rm /etc/apt/keyrings/vendor.gpg');
    expect(await apply({ repo: states.repo })).toMatchInlineSnapshot(`
      "repo: true {key:{new:/etc/apt/keyrings/vendor.gpg,old:null}}
        Configured package repo 'deb [signed-by=/etc/apt/keyrings/vendor.gpg] file:/srv/apt vendor main'"
    `);
  });

  test('editing and removing sources', async () => {
    machine.write({ [list]: `\ufeff# Café\r\n\r\n${signed} contrib\r\n` });
    const edit = {
      name: signed,
      architectures: 'amd64,arm64',
      comps: 'main,contrib',
      comments: ['ours'],
      refresh: false,
    };
    expect(await apply({ edit: { 'pkgrepo.managed': edit }, repeat: { 'pkgrepo.managed': edit } }))
      .toMatchInlineSnapshot(`
      "edit: true {line:{new:deb [signed-by=/etc/apt/keyrings/vendor.gpg arch=amd64,arm64] file:/srv/apt vendor main contrib #ours,old:deb [signed-by=/etc/apt/keyrings/vendor.gpg] file:/srv/apt vendor main contrib},architectures:{new:[amd64,arm64],old:[]}}
        Configured package repo 'deb [signed-by=/etc/apt/keyrings/vendor.gpg] file:/srv/apt vendor main'
      repeat: true {}
        Package repo 'deb [signed-by=/etc/apt/keyrings/vendor.gpg] file:/srv/apt vendor main' already configured"
    `);
    await apply({
      part: { 'pkgrepo.absent': { name: 'deb file:/srv/apt/ vendor contrib' } },
      disable: { 'pkgrepo.managed': { name: signed, enabled: false, refresh: false } },
    });
    expect(machine.read(list)).toBe(`\ufeff# Café\r\n\r\n# ${signed}\r\n`);
    const gone = { 'pkgrepo.absent': { name: signed } };
    expect(await predict({ gone })).toMatchInlineSnapshot(`
      "gone: null {}
        Package repo 'deb [signed-by=/etc/apt/keyrings/vendor.gpg] file:/srv/apt vendor main' will be removed. This may cause pkg states to behave differently than stated if this action is repeated without test=True, due to the differences in the configured repositories."
    `);
    expect(await apply({ gone, repeat: gone })).toMatchInlineSnapshot(`
      "gone: true {repo:deb [signed-by=/etc/apt/keyrings/vendor.gpg] file:/srv/apt vendor main}
        Removed repo deb [signed-by=/etc/apt/keyrings/vendor.gpg] file:/srv/apt vendor main
      repeat: true {}
        Package repo deb [signed-by=/etc/apt/keyrings/vendor.gpg] file:/srv/apt vendor main is absent"
    `);
    expect(await machine.sh('ls /etc/apt/sources.list.d')).toBe('');
  });

  test('keys, from text and from a key server', async () => {
    const name = 'deb file:/srv/apt vendor main';
    const keyid = await machine.sh(
      "gpg --show-keys --with-colons /srv/salt/vendor.asc | awk -F: '/^fpr/ {print $10}'",
    );
    const serve =
      "require('http').createServer((_, r) => r.end(fs.readFileSync('/srv/salt/vendor.asc'))).listen(11371, '127.0.0.1', () => console.log('up'))";
    const server = start([...machine.prefix, process.execPath, '-e', serve]);
    await until('the key server is up', () => server.seen.stdout);
    // Otherwise apt only warns of a missing key, and keeps the lists that it has.
    machine.write({ '/etc/apt/apt.conf.d/strict': 'APT::Update::Error-Mode "any";' });
    const key_text = machine.read('/srv/salt/vendor.asc');
    const forget = { 'pkgrepo.absent': { name, keyid } };
    const results = await apply({
      text: { 'pkgrepo.managed': { name, key_text } },
      _forget: forget,
      keyless: { 'pkgrepo.managed': { name } },
      _drop: { 'pkgrepo.absent': { name } },
      server: { 'pkgrepo.managed': { name, keyid, keyserver: 'hkp://127.0.0.1' } },
      _again: forget,
      armoured: {
        'pkgrepo.managed': {
          name,
          key_text: key_text.replaceAll('\n', '\r\n'),
          signedby: '/etc/apt/keyrings/vendor.asc',
        },
      },
    });
    expect(results.match(/^\w+: \w+/gm)).toEqual([
      'text: true',
      'keyless: false',
      'server: true',
      'armoured: true',
    ]);
    expect(results).toContain('NO_PUBKEY');
  });

  test('sources that would break apt, or that Brine cannot edit', async () => {
    machine.write({
      '/etc/apt/sources.list.d/new.sources':
        'Types: deb\nURIs: file:/srv/new\nSuites: a b\nComponents: main\n',
    });
    const before = machine.read('/etc/apt/sources.list');
    expect(
      await apply({
        words: { 'pkgrepo.managed': { name: 'vendor' } },
        bare: { 'pkgrepo.managed': { name: 'deb file:/srv/x stable' } },
        unread: {
          'pkgrepo.managed': { name: 'deb file:/srv/x ./', file: '/etc/apt/sources.list.d/x' },
        },
        page: { 'pkgrepo.managed': { name: 'deb file:/srv/x ./', key_text: '<html>' } },
        stanza: { 'pkgrepo.absent': { name: 'deb file:/srv/new b main' } },
      }),
    ).toMatchInlineSnapshot(`
      "words: false {}
        Failed to configure repo 'vendor': 'vendor' is not of the form 'deb [OPTIONS] URI SUITE COMPONENTS'
      bare: false {}
        Failed to configure repo 'deb file:/srv/x stable': a suite needs components, unless it ends in a slash, when it can have none
      unread: false {}
        Failed to configure repo 'deb file:/srv/x ./': file: apt reads one-line sources only from /etc/apt/sources.list and /etc/apt/sources.list.d/*.list
      page: false {}
        Failed to configure repo 'deb file:/srv/x ./': the key is not an OpenPGP public key
      stanza: false {}
        Failed to configure repo 'deb file:/srv/new b main': it is in /etc/apt/sources.list.d/new.sources, and Brine edits only one-line sources"
    `);
    expect(machine.read('/etc/apt/sources.list')).toBe(before);
  });

  test("a PPA, through a stand-in for Ubuntu's tool", async () => {
    machine.write({
      '/etc/brine/grains': 'os: Ubuntu\n',
      '/usr/local/bin/add-apt-repository': `#!/bin/sh
        echo "$@" >>/tmp/asked
        echo deb https://ppa.launchpadcontent.net/git-core/ppa/ubuntu noble main >${list}
        [ "$3" != --remove ] || rm ${list}`,
    });
    const [add, remove] = [
      { 'pkgrepo.managed': { ppa: 'git-core/ppa', refresh: false } },
      { 'pkgrepo.absent': { ppa: 'git-core/ppa' } },
    ];
    await apply({ add, again: add, remove, gone: remove });
    expect(machine.read('/tmp/asked')).toBe(
      '--yes --no-update ppa:git-core/ppa\n--yes --no-update --remove ppa:git-core/ppa\n',
    );
  });
});
