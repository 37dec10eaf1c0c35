import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { converge } from '../support/converge.ts';
import { Machine, MACHINE_NEEDS } from '../support/machine.ts';
import { unmet } from '../support/needs.ts';
import { evaluate, transcript, type States } from '../support/transcript.ts';

const lacking = unmet(...MACHINE_NEEDS, 'dnf', 'rpmbuild', 'createrepo_c');

// The tests share one machine, and each starts from what the last left.
describe.skipIf(lacking)(`dnf ${lacking ?? ''}`, () => {
  let machine: Machine;
  beforeAll(async () => {
    machine = await Machine.start();
    await machine.sh(readFileSync(new URL('packages-dnf.sh', import.meta.url), 'utf8'));
  });
  afterAll(() => machine.stop());

  const apply = (states: States) => transcript(machine, states);
  const predict = (states: States) => transcript(machine, states, 'test=True');

  test('repositories and pkg.installed', async () => {
    const states = {
      base: {
        'pkgrepo.managed': {
          humanname: 'Main',
          baseurl: 'file:///srv/rpm/main',
          gpgcheck: false,
          comments: ['ours'],
        },
      },
      testing: {
        'pkgrepo.managed': { baseurl: 'file:///srv/rpm/testing', gpgcheck: 0, enabled: false },
      },
      several: {
        'pkg.installed': {
          pkgs: [{ tool: '1.0' }, { timed: '1.0-1' }, 'app.noarch'],
          install_recommends: false,
        },
      },
      file: { 'pkg.installed': { sources: [{ loose: 'salt://loose.rpm' }] } },
    };
    expect(await predict(states)).toMatchInlineSnapshot(`
      "base: null {repo:base}
        Package repo 'base' would be configured. This may cause pkg states to behave differently than stated if this action is repeated without test=True, due to the differences in the configured repositories.
      testing: null {repo:testing}
        Package repo 'testing' would be configured. This may cause pkg states to behave differently than stated if this action is repeated without test=True, due to the differences in the configured repositories.
      several: null {tool:{new:installed,old:},timed:{new:installed,old:},app:{new:installed,old:}}
        The following packages would be installed/updated: tool, timed, app
      file: null {loose:{new:installed,old:}}
        The following packages would be installed/updated: loose"
    `);
    expect(await apply(states)).toMatchInlineSnapshot(`
      "base: true {repo:base}
        Configured package repo 'base'
      testing: true {repo:testing}
        Configured package repo 'testing'
      several: true {app:{old:,new:1.0-1},timed:{old:,new:2:1.0-1},tool:{old:,new:1.0-1}}
        3 targeted packages were installed/updated.
      file: true {loose:{old:,new:1.0-1}}
        The following packages were installed/updated: loose"
    `);
    expect(await apply(states)).toMatchInlineSnapshot(`
      "base: true {}
        Package repo 'base' already configured
      testing: true {}
        Package repo 'testing' already configured
      several: true {}
        All specified packages are already installed and are at the desired version
      file: true {}
        All specified packages are already installed"
    `);
    expect(machine.read('/etc/yum.repos.d/base.repo')).toBe(
      '[base]\n# ours\nbaseurl=file:///srv/rpm/main\ngpgcheck=0\nname=Main\nenabled=1\n',
    );
  });

  test('a dry run shows the versions on offer, and does without a broken repository', async () => {
    const states = { some: { 'pkg.installed': { pkgs: [{ tool: '1.5' }, 'mailer'] } } };
    expect(await predict(states)).toContain('null {tool:{new:1.5-1,old:},mailer:{new:1.0-1,old:}}');
    machine.write({ '/etc/yum.repos.d/gone.repo': '[gone]\nbaseurl=file:///srv/gone\n' });
    const predicted = await predict(states);
    await machine.sh('rm /etc/yum.repos.d/gone.repo');
    expect(predicted).toContain('null {tool:{new:installed,old:},mailer:{new:installed,old:}}');
  });

  test('the functions that read', async () => {
    expect(
      await evaluate(
        machine,
        "salt.pkg.list_pkgs(), salt.pkg.version_cmp('1.0^a-1', '1.0-1')",
        "salt.pkg.latest_version('tool', 'app', 'nil', enablerepo='testing', refresh=False)",
        "salt.pkg.list_upgrades(refresh=False), salt.pkg.get_repo('testing')",
        "salt.pkg.owner('/etc/tool.conf', '/nil'), salt.pkg.file_list('tool')",
        "salt.pkg.info_installed('timed', attr='epoch,version,summary')",
      ).then((values) => values.map((value) => JSON.stringify(value)).join('\n')),
    ).toMatchInlineSnapshot(`
      "{"app":"1.0-1","loose":"1.0-1","timed":"2:1.0-1","tool":"1.0-1"}
      1
      {"tool":"3.0-1","app":"","nil":""}
      {"timed":"2:1.1-1","tool":"2.0-1"}
      {"baseurl":"file:///srv/rpm/testing","gpgcheck":"0","name":"testing","enabled":"0"}
      {"/etc/tool.conf":"tool","/nil":""}
      {"errors":[],"files":["/etc/tool.conf"]}
      {"timed":{"epoch":"2","version":"1.0","summary":"The timed package"}}"
    `);
  });

  test('versions and holds', async () => {
    expect(
      await apply({
        testing: { 'pkg.latest': { name: 'tool', fromrepo: 'testing', refresh: false } },
        down: { 'pkg.installed': { name: 'tool', version: '<1.5', hold: true, refresh: false } },
        held: { 'pkg.installed': { name: 'tool', version: '1.5*', refresh: false } },
        moved: {
          'pkg.installed': { name: 'tool', version: '1.5*', update_holds: true, refresh: false },
        },
        secure: { 'pkg.uptodate': { security: true } },
        spared: { 'pkg.uptodate': { exclude: 'tim*' } },
        others: { 'pkg.uptodate': {} },
        release: { 'pkg.unheld': { name: 'tool' } },
        virtual: { 'pkg.installed': { name: 'mail-agent', refresh: false } },
      }).then((text) => text.replace(/(Error:|Failed to).*?(tool-1.5-1).*?$/ms, '$2')),
    ).toMatchInlineSnapshot(`
      "testing: true {tool:{old:1.0-1,new:3.0-1}}
        The following packages were successfully installed/upgraded: tool
      down: true {tool:{old:3.0-1\\n,new:1.0-1\\nhold}}
        The following packages were installed/updated: tool<1.5
        Package tool is now being held.
      held: false {}
        Problem encountered installing package(s). Additional info follows:
        errors:
            - tool-1.5-1
      moved: true {tool:{old:1.0-1,new:1.5-1}}
        The following packages were installed/updated: tool=1.5*
      secure: true {}
        System is already up-to-date
      spared: true {}
        System is already up-to-date
      others: true {timed:{old:2:1.0-1,new:2:1.1-1}}
        Upgrade ran successfully
      release: true {tool:{name:tool,changes:{old:hold,new:},result:true,comment:Package tool is no longer held.}}
        Package tool is no longer held.
      virtual: true {mailer:{old:,new:1.0-1}}
        The following packages were installed/updated: mail-agent"
    `);
  });

  test('only_upgrade installs nothing new', async () => {
    expect((await machine.call('pkg.install', 'extra', 'only_upgrade=True')).json().local).toEqual(
      {},
    );
  });

  test('removal', async () => {
    const states = {
      remove: { 'pkg.removed': { pkgs: ['tool', { app: '>1.0' }] } },
      purge: { 'pkg.purged': { name: 'timed' } },
      base: { 'pkgrepo.managed': { baseurl: 'file:///srv/rpm/main', priority: 5, gpgcheck: null } },
      testing: { 'pkgrepo.absent': {} },
    };
    expect(await predict(states)).toMatchInlineSnapshot(`
      "remove: null {tool:{new:removed,old:}}
        The following packages will be removed: tool.
      purge: null {timed:{new:purged,old:}}
        The following packages will be purged: timed.
      base: null {priority:{new:5,old:null},gpgcheck:{new:null,old:0}}
        Package repo 'base' would be configured. This may cause pkg states to behave differently than stated if this action is repeated without test=True, due to the differences in the configured repositories.
      testing: null {}
        Package repo 'testing' will be removed. This may cause pkg states to behave differently than stated if this action is repeated without test=True, due to the differences in the configured repositories."
    `);
    expect(await apply(states)).toMatchInlineSnapshot(`
      "remove: true {tool:{old:1.5-1,new:}}
        The following packages were not installed: app The following packages were removed: tool.
      purge: true {timed:{old:2:1.1-1,new:}}
        All targeted packages were purged.
      base: true {priority:{new:5,old:null},gpgcheck:{new:null,old:0}}
        Configured package repo 'base'
      testing: true {repo:testing}
        Removed repo testing"
    `);
    expect(await apply(states)).toMatchInlineSnapshot(`
      "remove: true {}
        All specified packages (matching specified versions) are already absent
      purge: true {}
        None of the targeted packages are installed or partially installed
      base: true {}
        Package repo 'base' already configured
      testing: true {}
        Package repo testing is absent"
    `);
  });

  test("a package of a level of the host's architecture, and one that is excluded", async () => {
    await machine.sh(`cd /tmp; echo 'excludepkgs=timed' >>/etc/dnf/dnf.conf
      sed -i 's/^osarch.*/osarch: x86_64/' /etc/brine/grains
      printf 'Name: level\nVersion: 1\nRelease: 1\nSummary: s\nLicense: MIT\n%%description\n%%files\n' >level.spec
      rpmbuild --quiet -bb --target x86_64_v2 --define '_rpmdir /tmp' level.spec
      rpm -i --ignorearch x86_64_v2/level*`);
    const timed = { name: 'timed', refresh: false, skip_verify: true };
    const results = await apply({
      level: { 'pkg.installed': {} },
      excluded: { 'pkg.installed': timed },
      allowed: { 'pkg.installed': { ...timed, disableexcludes: 'all' } },
    });
    expect(results.match(/^\w+: \w+ \{\w*/gm)).toEqual([
      'level: true {',
      'excluded: false {',
      'allowed: true {timed',
    ]);
  });

  test('autoremove, the list of repositories, and an upgrade or removal of what is named', async () => {
    await machine.sh(`sed -i /excludepkgs/d /etc/dnf/dnf.conf; rpm -e level
      dnf -qy remove app extra tool timed; dnf -qy --nogpgcheck install app tool-1.0 timed-1.0
      dnf -qy mark remove extra; rpm -e app`);
    expect(
      await evaluate(
        machine,
        'salt.pkg.autoremove(list_only=True), salt.pkg.autoremove()',
        "salt.pkg.list_repos()['base']['file']",
      ),
    ).toEqual([['extra'], { extra: { old: '1.0-1', new: '' } }, '/etc/yum.repos.d/base.repo']);
    const results = await apply({
      named: { 'pkg.uptodate': { pkgs: ['tool'], skip_verify: true, parallel: true } },
      other: { 'pkg.removed': { name: 'timed', version: '1.1-1' } },
      same: { 'pkg.removed': { name: 'timed', version: '2:1.0-1' } },
    });
    expect(results.match(/^\w+: .*/gm).sort()).toEqual([
      'named: true {tool:{old:1.0-1,new:2.0-1}}',
      'other: true {}',
      'same: true {timed:{old:2:1.0-1,new:}}',
    ]);
  });

  test("dnf 5's overrides, and the repositories of the distribution", async () => {
    const overrides = '/etc/dnf/repos.override.d';
    machine.write({
      '/usr/share/dnf5/repos.d/os.repo': '[os]\nname=OS\nbaseurl=file:///os\n',
      '/usr/share/dnf5/repos.override.d/20-all.repo': '[*]\ngpgcheck=0\ncountme=1\n',
      [`${overrides}/99-config_manager.repo`]: '[base]\nenabled=0\n',
    });
    const { real, after } = await converge(
      machine,
      {
        base: ['pkgrepo.managed', { gpgcheck: true, countme: null }],
        os: ['pkgrepo.managed', { enabled: false }],
      },
      `cat ${overrides}/*`,
    );
    expect(real.base!.changes).toEqual({
      enabled: { old: '0', new: '1' },
      gpgcheck: { old: '0', new: '1' },
    });
    expect(after).toBe('[base]\nenabled=1\n[base]\ngpgcheck=1\n\n[os]\nenabled=0');
    expect(await apply({ os: { 'pkgrepo.absent': {} } })).toContain("give it 'enabled: False'");
  });
});
