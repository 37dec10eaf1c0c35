import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { APT_NEEDS, countRefreshes, startAptMachine } from '../support/apt-machine.ts';
import { column, converge, refusals, sls, type States as Steps } from '../support/converge.ts';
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
    expect(machine.read(list)).toBe(`\ufeff# Café\r\n\r\n# ${signed} #ours\r\n`);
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
      // A key that is held is not asked for again.
      held: { 'pkgrepo.managed': { name, keyid, keyserver: 'hkp://127.0.0.1:1' } },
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
      'held: true',
      'armoured: true',
    ]);
    expect(results).toMatch(/NO_PUBKEY|no keyring/);
    expect(results).toContain('held: true {}');
  });

  test('sources that would break apt', async () => {
    const before = machine.read('/etc/apt/sources.list');
    expect(
      await apply({
        words: { 'pkgrepo.managed': { name: 'vendor' } },
        bare: { 'pkgrepo.managed': { name: 'deb file:/srv/x stable' } },
        unread: {
          'pkgrepo.managed': { name: 'deb file:/srv/x ./', file: '/etc/apt/sources.list.d/x' },
        },
        page: { 'pkgrepo.managed': { name: 'deb file:/srv/x ./', key_text: '<html>' } },
        clash: {
          'pkgrepo.managed': { name: 'deb-src [trusted=no] file:/srv/apt stable main', file: list },
        },
      }),
    ).toMatchInlineSnapshot(`
      "words: false {}
        Failed to configure repo 'vendor': 'vendor' is not of the form 'deb [OPTIONS] URI SUITE COMPONENTS'
      bare: false {}
        Failed to configure repo 'deb file:/srv/x stable': a suite needs components, unless it ends in a slash, when it can have none
      unread: false {}
        Failed to configure repo 'deb file:/srv/x ./': file: apt reads only /etc/apt/sources.list, and the *.list and *.sources of /etc/apt/sources.list.d whose names have only letters, digits and '_.:-'
      page: false {}
        Failed to configure repo 'deb file:/srv/x ./': the key is not an OpenPGP public key
      clash: false {}
        Failed to configure repo 'deb-src [trusted=no] file:/srv/apt stable main': apt could not read its sources with it, so none was changed:
        E: Conflicting values set for option Trusted regarding source file:/srv/apt/ stable
        E: The list of sources could not be read."
    `);
    expect(machine.read('/etc/apt/sources.list')).toBe(before);
  });

  const folder = '/etc/apt/sources.list.d';
  const LOOK = `apt-cache policy >/dev/null; cd /etc/apt; grep -r '' sources.list.d; cksum keyrings/* trusted.gpg.d/* 2>&1 || true`;
  const managed = (name: string, more = {}): Steps[string] => [
    'pkgrepo.managed',
    { name, refresh: false, ...more },
  ];

  test('a stanza is split where one of its entries changes, and keeps all else', async () => {
    const rest = 'X-Note: ours\nSigned-By: /etc/apt/keyrings/os.gpg\n';
    const stanza = (types: string, suites: string, comps: string, more = '') =>
      `# The system\nTypes: ${types}\nURIs: file:/srv/os\nSuites: ${suites}\nComponents: ${comps}\n${rest}${more}`;
    const crlf = (text: string) => text.replaceAll('\n', '\r\n');
    machine.write({
      [`${folder}/os.sources`]: crlf(stanza('deb', 'a\n# old\n b c d', 'main contrib')),
    });
    const { real } = await converge(
      machine,
      {
        there: managed('deb file:/srv/os/ a main'),
        wider: managed('deb file:/srv/os b main extra', { file: `${folder}/unused.list` }),
        off: managed('deb file:/srv/os c main contrib', { enabled: false }),
        gone: ['pkgrepo.absent', { name: 'deb file:/srv/os d main contrib' }],
        sources: managed('deb-src file:/srv/os a main', { file: `${folder}/src.sources` }),
      },
      LOOK,
    );
    expect(real.there!.changes).toEqual({});
    expect(machine.read(`${folder}/os.sources`)).toBe(
      crlf(
        [
          stanza('deb', 'a\n# old', 'main contrib'),
          stanza('deb', 'c\n# old', 'main contrib', 'Enabled: no\n'),
          stanza('deb', 'b\n# old', 'main contrib extra'),
        ].join('\n'),
      ),
    );
    expect(machine.read(`${folder}/src.sources`)).toBe(
      'Types: deb-src\nURIs: file:/srv/os\nSuites: a\nComponents: main\nSigned-By: /etc/apt/keyrings/os.gpg\n',
    );
    expect(await machine.sh(`ls ${folder}`)).toBe('os.sources\nsrc.sources');
  });

  test("the entries of one suite change their key together, and apt's conflicts are mended", async () => {
    const entry = (type: string) =>
      `${type} [signed-by=/etc/apt/keyrings/new.gpg] file:/srv/os a main`;
    const states = { binary: managed(entry('deb')), sources: managed(entry('deb-src')) };
    expect(await refusals(machine, { binary: states.binary }, LOOK)).toEqual({
      binary: expect.stringContaining('Conflicting values set for option Signed-By'),
    });
    machine.write({ [list]: `${entry('deb')}\n` });
    expect(column(await machine.apply(sls(states)), 'result')).toEqual({
      binary: true,
      sources: true,
    });
    expect(await machine.sh(`apt-cache policy >/dev/null; grep -c new.gpg ${folder}/*`)).toBe(
      `${folder}/os.sources:1\n${folder}/src.sources:1\n${list}:1`,
    );
    await machine.sh(`rm ${folder}/*`);
  });

  test('a new entry shares the key that is embedded for its suite', async () => {
    const key = machine.read('/srv/salt/vendor.asc').trim().replace(/^$/m, '.').replace(/^/gm, ' ');
    const stanza = (comps: string) =>
      `Types: deb\nURIs: file:/srv/os\nSuites: a\nComponents: ${comps}\nSigned-By:\n${key}\n`;
    machine.write({ [`${folder}/os.sources`]: stanza('main') });
    await converge(machine, { more: managed('deb file:/srv/os a extra') }, LOOK);
    expect(machine.read(`${folder}/os.sources`)).toBe(`${stanza('main')}\n${stanza('extra')}`);
    await machine.sh(`rm ${folder}/*`);
  });

  test('clean_file spares the entries of other states, and architectures are told apart', async () => {
    const entry = (arch: string) => `deb [arch=${arch}] file:/srv/os a main`;
    machine.write({ [list]: `${entry('s390x,riscv64')}\ndeb file:/srv/os stale main\n` });
    await converge(machine, { one: ['pkgrepo.absent', { name: entry('riscv64') }] }, LOOK);
    const states = {
      first: managed(entry('s390x'), { file: list, clean_file: true }),
      second: managed(entry('ppc64el'), { file: list }),
    };
    await machine.sh(`printf '# ours\\nnonsense\\n' >> ${list}`);
    await converge(machine, states, `cat ${list}`);
    expect(machine.read(list)).toBe(`${entry('s390x')}\n# ours\n${entry('ppc64el')}\n`);
    await machine.sh(`rm ${list}`);
  });

  test('a key follows its state, and goes with its repository', async () => {
    const [old, next = ''] = (
      await machine.sh(`export GNUPGHOME=/tmp/gnupg; cd /srv/salt
        gpg -q --batch --passphrase '' --quick-generate-key next@example.org rsa2048 sign never
        gpg --export next@example.org >next.gpg; gpg --export >both.gpg; gpgconf --kill all
        gpg --show-keys --with-colons both.gpg | awk -F: '/^fpr/ {print $10}'`)
    ).split('\n');
    const KEYS = `cd /etc/apt; for file in keyrings/own.asc trusted.gpg trusted.gpg.d/*; do
      [ ! -f $file ] || gpg --show-keys --with-colons $file | awk -F: '/^fpr/ {print $10}'; done`;
    const [own, plain] = [
      'deb [signed-by=/etc/apt/keyrings/own.asc] file:/srv/a ./',
      'deb file:/srv/b ./',
    ];
    const keyed = (key_url: string) => ({
      own: managed(own, { key_url }),
      plain: managed(plain, { key_url }),
    });
    expect((await converge(machine, keyed('salt://vendor.asc'), KEYS)).after).toBe(
      `${old}\n${old}`,
    );
    expect((await converge(machine, keyed('salt://next.gpg'), KEYS)).after).toBe(
      `${next}\n${next}`,
    );
    const unreachable = await machine.apply(sls(keyed('http://127.0.0.1:9/key')));
    expect(column(unreachable, 'result')).toEqual({ own: true, plain: true });
    const serve =
      "require('http').createServer((_, r) => r.end(fs.readFileSync('/srv/salt/vendor.asc'))).listen(0, '127.0.0.1', function () { console.log(this.address().port) })";
    const server = start([...machine.prefix, process.execPath, '-e', serve]);
    onTestFinished(() => void server.child.kill());
    await until('the web server is up', () => server.seen.stdout);
    const forged = keyed(`http://127.0.0.1:${server.seen.stdout.trim()}/key`);
    machine.write({ '/srv/salt/forged.sls': sls(forged) });
    const { local } = (await machine.call('state.apply', 'forged')).json();
    const warned = { result: true, warnings: [expect.stringContaining('not over https')] };
    expect(Object.values(local)).toMatchObject([warned, warned]);
    expect(await machine.sh(KEYS)).toBe(`${next}\n${next}`);
    await machine.sh('cp /srv/salt/both.gpg /etc/apt/trusted.gpg');
    const gone: Steps = {
      plain: ['pkgrepo.absent', { name: plain }],
      own: ['pkgrepo.absent', { name: own, keyid: `0x${next.slice(-16).toLowerCase()}` }],
    };
    expect((await converge(machine, gone, KEYS)).after).toBe(old);
  });

  test("an entry that gains signed-by takes its key out of apt's trust, and hides its login", async () => {
    const entry = (options: string) =>
      managed(`deb ${options} https://ci:Pear7@repo.test/a ./`, { key_url: 'salt://vendor.asc' });
    await machine.sh('rm /etc/apt/trusted.gpg');
    const KEYS = 'ls /etc/apt/trusted.gpg.d | wc -l';
    expect((await converge(machine, { repo: entry('') }, KEYS)).after).toBe('1');
    const { after, real } = await converge(
      machine,
      { repo: entry('[signed-by=/etc/apt/keyrings/a.gpg]') },
      KEYS,
    );
    expect(after).toBe('0');
    expect(JSON.stringify(real)).not.toContain('Pear7');
  });

  test('a key that apt already trusts is not installed again', async () => {
    const trusted = '/etc/apt/trusted.gpg.d/by-hand.asc';
    const key_text = machine.read('/srv/salt/vendor.asc');
    machine.write({ [trusted]: key_text });
    const keyrings = 'find /etc/apt/trusted.gpg.d /etc/apt/keyrings -type f | sort';
    const before = await machine.sh(keyrings);
    const states = { known: managed('deb file:/srv/known a main', { key_text, file: list }) };
    expect((await converge(machine, states, keyrings)).after).toBe(before);
    await machine.sh(`rm ${trusted} ${list}`);
  });

  test('pkg.mod_repo keeps a key whose server is away, and warns', async () => {
    const keyring = '/etc/apt/keyrings/away.asc';
    const repo = `deb [signed-by=${keyring}] file:/srv/away a main`;
    machine.write({ [keyring]: machine.read('/srv/salt/vendor.asc'), [list]: `${repo}\n` });
    const options = ['key_url=https://127.0.0.1/key', 'refresh=False', `file=${list}`];
    expect(await machine.call('pkg.mod_repo', repo, ...options)).toMatchObject({
      code: 0,
      stderr: expect.stringContaining(`The key in ${keyring} could not be checked`),
    });
    await machine.sh(`rm ${keyring} ${list}`);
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
