import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { program, start, until } from '../support/fleet.ts';
import { Machine, MACHINE_NEEDS } from '../support/machine.ts';
import { unmet } from '../support/needs.ts';
import { evaluate, transcript, type States } from '../support/transcript.ts';

const lacking = unmet(...MACHINE_NEEDS, 'apt-get', 'gpg');

// The tests share one machine, and each starts from what the last left.
describe.skipIf(lacking)(`apt ${lacking ?? ''}`, () => {
  let machine: Machine;
  beforeAll(async () => {
    machine = await Machine.start();
    await machine.sh(
      `mkdir -p /srv/salt\n${readFileSync(new URL('packages-apt.sh', import.meta.url), 'utf8')}`,
    );
  });
  afterAll(() => machine.stop());

  const apply = (states: States) => transcript(machine, states);
  const predict = (states: States) => transcript(machine, states, 'test=True');
  const refreshes = () =>
    machine.sh('touch /tmp/refreshes; wc -l </tmp/refreshes; rm /tmp/refreshes');

  test('pkg.installed', async () => {
    const states = {
      pinned: { 'pkg.installed': { name: 'tool', version: '1.0-1', hold: true } },
      several: {
        'pkg.installed': {
          pkgs: ['app:all', { timed: '2:1.0*' }, 'foreign:s390x', 'tool'],
          install_recommends: false,
        },
      },
      file: { 'pkg.installed': { sources: [{ loose: 'salt://loose' }] } },
      none: { 'pkg.installed': { pkgs: [] } },
    };
    expect(await predict(states)).toMatchInlineSnapshot(`
      "pinned: null {tool:{new:installed,old:}}
        The following packages would be installed/updated: tool
      several: null {app:{new:installed,old:},timed:{new:installed,old:},foreign:s390x:{new:installed,old:},tool:{new:installed,old:}}
        The following packages would be installed/updated: app, timed, foreign:s390x, tool
      file: null {loose:{new:installed,old:}}
        The following packages would be installed/updated: loose
      none: true {}
        No packages to install provided"
    `);
    expect(await refreshes()).toBe('0');
    expect(await apply(states)).toMatchInlineSnapshot(`
      "pinned: true {tool:{old:install,new:1.0-1\\nhold}}
        The following packages were installed/updated: tool=1.0-1
        Package tool is now being held.
      several: true {app:{old:,new:1.0},foreign:s390x:{old:,new:1.0},timed:{old:,new:2:1.0-1}}
        3 targeted packages were installed/updated.
        The following packages were already installed: tool
      file: true {loose:{old:,new:1.0}}
        The following packages were installed/updated: loose
      none: true {}
        No packages to install provided"
    `);
    expect(await refreshes()).toBe('1');
    expect(await apply(states)).toMatchInlineSnapshot(`
      "pinned: true {}
        All specified packages are already installed and are at the desired version.
        Package tool is already set to be held.
      several: true {}
        All specified packages are already installed and are at the desired version
      file: true {}
        All specified packages are already installed
      none: true {}
        No packages to install provided"
    `);
    expect(await refreshes()).toBe('0');
  });

  test('the functions that read', async () => {
    expect(
      await evaluate(
        machine,
        'salt.pkg.list_pkgs()',
        "salt.pkg.version('tool'), salt.pkg.version('t*'), salt.pkg.version('nil', 'app')",
        "salt.pkg.version_cmp('1:1', '2'), salt.pkg.version_cmp('1:1', '2', ignore_epoch=True)",
        "salt.pkg.latest_version('tool', 'app', 'extra', 'nil', 'too.', refresh=False)",
        "salt.pkg.latest_version('tool', fromrepo='backports', refresh=False)",
        "salt.pkg.list_upgrades(refresh=False), salt.pkg.list_repo_pkgs('tool')",
        "salt.pkg.owner('/etc/tool.conf', '/nil'), salt.pkg.file_list('tool')",
        "salt.pkg.info_installed('tool', attr='version,description')",
      ).then((values) => values.map((value) => JSON.stringify(value)).join('\n')),
    ).toMatchInlineSnapshot(`
      "{"app":"1.0","foreign:s390x":"1.0","loose":"1.0","timed":"2:1.0-1","tool":"1.0-1"}
      "1.0-1"
      {"timed":"2:1.0-1","tool":"1.0-1"}
      {"nil":"","app":"1.0"}
      1
      -1
      {"tool":"2.0-1","app":"","extra":"1.0","nil":"","too.":""}
      "3.0-1"
      {"timed":"2:1.1-1"}
      {"tool":["3.0-1","2.0-1","1.5-1","1.0-1"]}
      {"/etc/tool.conf":"tool","/nil":""}
      {"errors":[],"files":["/.","/etc","/etc/tool.conf"]}
      {"tool":{"version":"1.0-1","description":"The tool package"}}"
    `);
  });

  test('versions, in both directions and past a hold', async () => {
    await machine.sh('echo edited >/etc/tool.conf');
    expect(
      await apply({
        range: { 'pkg.installed': { name: 'tool', version: '>1.0-1,<2' } },
        newer: { 'pkg.installed': { name: 'tool', version: '1.0-1', allow_updates: true } },
        backport: { 'pkg.latest': { name: 'tool', fromrepo: 'backports' } },
        down: { 'pkg.installed': { name: 'tool', version: '1.0-1' } },
        epochless: { 'pkg.installed': { name: 'timed', version: '1.0-1' } },
        newest: { 'pkg.installed': { name: 'app', version: 'latest' } },
        again: { 'pkg.installed': { name: 'app', reinstall: true, install_recommends: false } },
        file: { 'pkg.installed': { sources: [{ loose: '/srv/apt/pool/loose_1.1.deb' }] } },
      }),
    ).toMatchInlineSnapshot(`
      "range: true {tool:{old:1.0-1,new:1.5-1}}
        The following packages were installed/updated: tool>1.0-1,<2
      newer: true {}
        All specified packages are already installed and are at the desired version
      backport: true {tool:{old:1.5-1,new:3.0-1}}
        The following packages were successfully installed/upgraded: tool
      down: true {tool:{old:3.0-1,new:1.0-1}}
        The following packages were installed/updated: tool=1.0-1
      epochless: true {}
        All specified packages are already installed and are at the desired version
      newest: true {}
        All specified packages are already installed and are at the desired version
      again: true {app:{old:1.0,new:1.0}}
        Package app was reinstalled.
      file: true {loose:{old:1.0,new:1.1}}
        The following packages were installed/updated: loose"
    `);
    expect(await machine.sh('cat /etc/tool.conf; apt-mark showhold')).toBe('edited\ntool');
  });

  test('holds', async () => {
    const states = {
      hold: { 'pkg.held': { name: 'app' } },
      release: { 'pkg.unheld': { name: 'tool' } },
      inline: { 'pkg.installed': { name: 'loose', hold: true } },
    };
    expect(await predict(states)).toMatchInlineSnapshot(`
      "hold: null {}
        The following package would be held: app
      release: null {}
        The following package would be unheld: tool
      inline: null {}
        All specified packages are already installed.
        Package loose is set to be held."
    `);
    expect(await apply(states)).toMatchInlineSnapshot(`
      "hold: true {app:{name:app,changes:{old:install,new:hold},result:true,comment:Package app is now being held.}}
        Package app is now being held
      release: true {tool:{name:tool,changes:{old:hold,new:install},result:true,comment:Package tool is no longer being held.}}
        Package tool is no longer being held.
      inline: true {loose:{old:install,new:hold}}
        All specified packages are already installed.
        Package loose is now being held."
    `);
    expect(await apply(states)).toMatchInlineSnapshot(`
      "hold: true {}
        No changes made
      release: true {}
        No changes made
      inline: true {}
        All specified packages are already installed.
        Package loose is already set to be held."
    `);
    await apply({ only: { 'pkg.held': { name: 'foreign:s390x', replace: true } } });
    expect(await machine.sh('apt-mark showhold; apt-mark unhold foreign:s390x >/dev/null')).toBe(
      'foreign:s390x',
    );
  });

  test('upgrades', async () => {
    const states = {
      latest: { 'pkg.latest': { pkgs: ['tool', 'app'] } },
      all: { 'pkg.uptodate': { refresh: true } },
    };
    expect(await predict(states)).toMatchInlineSnapshot(`
      "latest: null {}
        The following packages would be installed/upgraded: tool
        The following packages are already up-to-date: app (1.0)
      all: null {timed:{new:2:1.1-1,old:2:1.0-1},tool:{new:2.0-1,old:1.0-1}}
        System update will be performed"
    `);
    expect(await apply(states)).toMatchInlineSnapshot(`
      "latest: true {tool:{old:1.0-1,new:2.0-1}}
        The following packages were successfully installed/upgraded: tool The following packages were already up-to-date: app
      all: true {timed:{old:2:1.0-1,new:2:1.1-1}}
        Upgrade ran successfully"
    `);
    expect(await apply(states)).toMatchInlineSnapshot(`
      "latest: true {}
        All packages are up-to-date (app, tool).
      all: true {}
        System is already up-to-date"
    `);
  });

  test('removal', async () => {
    const states = {
      other: { 'pkg.removed': { name: 'app', version: '<1' } },
      remove: { 'pkg.removed': { pkgs: ['tool', 'nil'] } },
      purge: { 'pkg.purged': { pkgs: ['tool', 'timed'] } },
    };
    expect(await predict(states)).toMatchInlineSnapshot(`
      "other: true {}
        All specified packages (matching specified versions) are already absent
      remove: null {tool:{new:removed,old:}}
        The following packages will be removed: tool.
      purge: null {timed:{new:purged,old:},tool:{new:purged,old:}}
        The following packages will be purged: timed, tool."
    `);
    expect(await apply(states)).toMatchInlineSnapshot(`
      "other: true {}
        All specified packages (matching specified versions) are already absent
      remove: true {tool:{old:2.0-1,new:}}
        The following packages were not installed: nil The following packages were removed: tool.
      purge: true {removed:{tool:{old:2.0-1,new:}},installed:{timed:{old:2:1.1-1,new:}}}
        All targeted packages were purged."
    `);
    expect(await apply(states)).toMatchInlineSnapshot(`
      "other: true {}
        All specified packages (matching specified versions) are already absent
      remove: true {}
        All specified packages are already absent
      purge: true {}
        None of the targeted packages are installed or partially installed"
    `);
  });

  test('virtual names, and what a command does between two states', async () => {
    expect(
      await apply({
        virtual: { 'pkg.installed': { name: 'mail-agent' } },
        again: { 'pkg.installed': { name: 'mail-agent' } },
        real: { 'pkg.installed': { name: 'extra' } },
        _remove: { 'cmd.run': { name: 'dpkg --purge extra' } },
        back: { 'pkg.installed': { name: 'extra' } },
      }),
    ).toMatchInlineSnapshot(`
      "virtual: true {mailer:{old:,new:1.0}}
        The following packages were installed/updated: mail-agent
      again: true {}
        All specified packages are already installed
      real: true {extra:{old:,new:1.0}}
        The following packages were installed/updated: extra
      back: true {extra:{old:,new:1.0}}
        The following packages were installed/updated: extra"
    `);
  });

  test('failures', async () => {
    expect(
      await apply({
        unknown: { 'pkg.installed': { name: 'too.' } },
        version: { 'pkg.installed': { name: 'tool', version: '>9' } },
        option: { 'pkg.installed': { name: '--simulate' } },
        minus: { 'pkg.installed': { name: 'app-' } },
        latest: { 'pkg.latest': { name: 'nil' } },
        file: { 'pkg.installed': { sources: [{ nil: 'salt://nil.deb' }] } },
        user: { 'pkg.installed': { name: 'tool', runas: 'nobody' } },
        partly: { 'pkg.installed': { pkgs: ['faulty', 'timed'] } },
        broken: { 'pkg.removed': { name: 'faulty' } },
      }),
    ).toMatchInlineSnapshot(`
      "unknown: false {}
        Problem encountered installing package(s). Additional info follows:
        errors:
            - E: Unable to locate package too.
              E: Couldn't find any package by glob 'too.'
      version: false {}
        Problem encountered installing package(s). Additional info follows:
        errors:
            - No version matching 'tool>9' could be found (available: 3.0-1, 2.0-1, 1.5-1, 1.0-1)
      option: false {}
        '--simulate' cannot be the name of a package
      minus: false {}
        'app-' cannot be the name of a package
      latest: false {}
        No information found for 'nil'.
      file: false {}
        Problem encountered installing package(s). Additional info follows:
        errors:
            - Unable to cache salt://nil.deb: file not found
      user: false {}
        Problem encountered installing package(s). Additional info follows:
        errors:
            - E: Could not open lock file /var/lib/dpkg/lock-frontend - open (13: Permission denied)
              E: Unable to acquire the dpkg frontend lock (/var/lib/dpkg/lock-frontend), are you root?
      partly: false {timed:{old:,new:2:1.1-1}}
        Problem encountered installing package(s). Additional info follows:
        errors:
            - E: Sub-process /usr/bin/dpkg returned an error code (1)
      broken: true {faulty:{old:1.0,new:}}
        All targeted packages were removed."
    `);
  });

  test('an install waits for the lock', async () => {
    // apt holds the lock while its hook runs, which is until another apt-get has been refused.
    const hook = 'DPkg::Pre-Invoke::=touch /tmp/locked; until [ -e /tmp/go ]; do sleep 0.1; done';
    const holder = machine.run(['apt-get', '-y', '-o', hook, 'purge', 'timed']);
    machine.write({
      '/usr/local/sbin/apt-get':
        '#!/bin/sh\n/usr/bin/apt-get "$@" || { touch /tmp/go; exit 100; }\n',
    });
    await until(
      'apt has the lock',
      async () => (await machine.run(['test', '-e', '/tmp/locked'])).code === 0,
    );
    const { done } = start([
      ...machine.prefix,
      'env',
      'PATH=/usr/local/sbin',
      ...program('brine-call'),
      '--out=json',
      'pkg.install',
      'tool',
    ]);
    expect((await done).json().local.tool).toEqual({ old: '', new: '2.0-1' });
    expect((await holder).code).toBe(0);
    await machine.sh('rm /usr/local/sbin/apt-get');
  });

  test('the functions that change', async () => {
    expect(
      await evaluate(
        machine,
        "salt.pkg.install(pkgs=[{'tool': '1.5-1'}]), salt.pkg.hold('tool'), salt.pkg.upgrade(refresh=False)",
        "salt.pkg.unhold('tool'), salt.pkg.upgrade(refresh=False), salt.pkg.remove('tool,extra')",
        "salt.pkg.list_pkgs(removed=True), salt.pkg.purge('tool'), salt.pkg.autoremove(list_only=True)",
      ).then((values) => values.map((value) => JSON.stringify(value)).join('\n')),
    ).toMatchInlineSnapshot(`
      "{"tool":{"old":"2.0-1","new":"1.5-1"}}
      {"tool":{"name":"tool","changes":{"old":"install","new":"hold"},"result":true,"comment":"Package tool is now being held."}}
      {}
      {"tool":{"name":"tool","changes":{"old":"hold","new":"install"},"result":true,"comment":"Package tool is no longer being held."}}
      {"tool":{"old":"1.5-1","new":"2.0-1"}}
      {"extra":{"old":"1.0","new":""},"tool":{"old":"2.0-1","new":""}}
      {"extra":"1.0","faulty":"1.0","tool":"2.0-1"}
      {"removed":{"tool":{"old":"2.0-1","new":""}},"installed":{}}
      []"
    `);
  });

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
    await refreshes();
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
    expect([machine.read(list), await refreshes()]).toEqual([`${signed}\n`, '1']);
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
