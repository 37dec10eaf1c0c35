import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { APT_NEEDS, countRefreshes, startAptMachine } from '../support/apt-machine.ts';
import { program, start, until } from '../support/fleet.ts';
import type { Machine } from '../support/machine.ts';
import { unmet } from '../support/needs.ts';
import { evaluate, transcript, type States } from '../support/transcript.ts';

const lacking = unmet(...APT_NEEDS);

// The tests share one machine, and each starts from what the last left.
describe.skipIf(lacking)(`apt ${lacking ?? ''}`, () => {
  let machine: Machine;
  beforeAll(async () => void (machine = await startAptMachine()));
  afterAll(() => machine.stop());

  const apply = (states: States) => transcript(machine, states);
  const predict = (states: States) => transcript(machine, states, 'test=True');

  test('pkg.latest_version finds a package that only another architecture has', async () => {
    const { local } = (await machine.call('pkg.latest_version', 'foreign', 'tool', 'nil')).json();
    expect(local).toEqual({ foreign: '1.0', tool: '2.0-1', nil: '' });
    expect(await countRefreshes(machine)).toBe('1');
  });

  test('a dry run of pkg.installed shows the versions that the lists offer', async () => {
    const pkgs = [{ tool: '<2' }, 'timed', { app: '9' }, 'nil'];
    expect(await predict({ some: { 'pkg.installed': { pkgs } } })).toContain(
      'null {tool:{new:1.5-1,old:},timed:{new:2:1.1-1,old:},app:{new:installed,old:},nil:{new:installed,old:}}',
    );
    expect(await countRefreshes(machine)).toBe('0');
    await machine.sh('rm -r /var/lib/apt/lists/*');
  });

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
    expect(await countRefreshes(machine)).toBe('0');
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
    expect(await countRefreshes(machine)).toBe('1');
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
    expect(await countRefreshes(machine)).toBe('0');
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
    expect(await evaluate(machine, "salt['pkg.list_holds']()")).toEqual([['foreign:s390x']]);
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
            - Setting up faulty (1.0) ...
              dpkg: error processing package faulty (--configure):
               installed faulty package post-installation script subprocess returned error exit status 3
              E: Sub-process /usr/bin/dpkg returned an error code (1)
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

  test('the functions on repositories, holds and unneeded packages', async () => {
    const repo = "'deb-src file:/srv/other stable main'";
    expect(
      await evaluate(
        machine,
        `salt.pkg.mod_repo(${repo}, file='/etc/apt/sources.list.d/other.list', refresh=False) | list`,
        `salt.pkg.get_repo(${repo}).comps, salt.pkg.list_repos()['file:/srv/other'][0].type`,
        `salt.pkg.del_repo(${repo}), salt.pkg.get_repo(${repo})`,
        "salt.pkg.refresh_db() is mapping, salt.pkg.upgrade_available('tool', refresh=False)",
        "salt.pkg.normalize_name('tool:all'), salt.pkg.list_holds(), salt.pkg.autoremove()",
        "salt.pkg.install('tool').tool.new, salt.pkg.file_dict('tool').packages | list",
      ),
    ).toEqual([
      ['deb-src file:/srv/other stable main'],
      ['main'],
      'deb-src',
      `Repo ${repo} has been removed`,
      {},
      true,
      true,
      'tool',
      [],
      {},
      '2.0-1',
      ['tool'],
    ]);
  });
});
