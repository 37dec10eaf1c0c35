import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Fleet, run, until } from '../support/fleet.ts';
import { unmet } from '../support/needs.ts';
import { untilLines } from '../support/sinks.ts';
import { ROOT_TOKEN, startVault } from '../support/vault.ts';

const MASK = '**********';

describe.skipIf(unmet('vault'))('Vault', () => {
  let vault: Awaited<ReturnType<typeof startVault>>;
  let fleet: Fleet;
  let secretId: string;
  const on = async (id: string, ...call: string[]) => (await fleet.ask(id, ...call))[id];

  /** A minion with no master, and the root token. */
  const alone = (name: string, config: object) =>
    fleet.addMinion(name, {
      config: {
        file_client: 'local',
        pillar_roots: { base: [] },
        store: { driver: 'vault' },
        vault: { url: vault.url, auth: { method: 'token', token: ROOT_TOKEN } },
        ...config,
      },
    });

  beforeAll(async () => {
    vault = await startVault();
    const { api } = vault;
    await api('sys/mounts/old/kv', { type: 'kv' });
    await api('old/kv/common', { motd: 'quince-1' });
    await api('secret/data/minions/web', { data: { word: 'medlar-1' } });
    await api('secret/data/minions/web', { data: { word: 'medlar-2' } });
    await api('secret/data/roles/db', { data: { password: 'damson-3' } });
    await api('secret/data/teams/shop', { data: { key: 'sloe-4' } });
    await api('secret/data/master', { data: { word: 'rowan-5' } });
    await vault.policy('all', {
      'old/kv/*': ['read', 'list'],
      'secret/data/made': ['read', 'create', 'update'],
    });
    await vault.policy('minion/web', {
      'secret/data/minions/web': ['read'],
      'secret/metadata/*': ['list'],
    });
    await vault.policy('role/db', { 'secret/data/roles/db': ['read'] });
    await vault.policy('team/shop', { 'secret/data/teams/shop': ['read'] });
    await vault.policy('master', { 'auth/token/create/minions': ['update'], 'secret/*': ['read'] });
    await api('auth/token/roles/minions', {
      allowed_policies_glob: ['all', 'minion/*', 'role/*', 'team/*'],
    });
    await api('sys/auth/approle', { type: 'approle' });
    await api('auth/approle/role/master', { token_policies: ['master'], role_id: 'the-role' });
    secretId = (await api('auth/approle/role/master/secret-id', {})).data.secret_id;

    const store = { driver: 'vault' };
    fleet = await Fleet.start(
      {
        web: {
          config: { store, grains: { role: 'web' }, banner: 'sdb://store/old/kv/common/motd' },
        },
        db: { config: { store, grains: { role: 'db' } } },
      },
      {
        'login.yaml': `secret_id: ${secretId}`,
        'pillar/top.sls': "base: {'*': [teams], web: [read]}",
        'pillar/teams.sls':
          "teams: {{ grains.get('teams', ['shop'] if grains.id == 'web' else []) }}",
        'pillar/read.sls': `
from_team: {{ salt['vault.read_secret']('secret/teams/shop', 'key') }}
from_config: {{ salt['config.get']('word') }}
address: sdb://store/secret/minions/web/word`,
        'go.sls': `
{% if salt['vault.read_secret']('secret/master', 'word') is string %}
mark: {local.file.touch: [tgt: db, arg: [@ROOT@/reacted]]}
{% endif %}`,
        'salt/show.sls': `
show:
  test.succeed_without_changes:
    - comment: {{ salt['vault.read_secret']('secret/minions/web').word }} {{ pillar.from_config }} {{ opts.banner }}`,
      },
      {
        config: {
          log_level: 'debug',
          reactor: [{ go: ['@ROOT@/go.sls'] }],
          store,
          login: { driver: 'yaml', files: ['@ROOT@/login.yaml'] },
          word: 'sdb://store/secret/master/word',
          peer_run: { db: ['sdb.get'] },
          schedule: {
            daily: {
              function: 'test.arg',
              args: ['sdb://store/secret/master/word'],
              metadata: { word: 'sdb://store/secret/master/word' },
              days: 1,
              run_on_start: true,
              returner: 'rawfile_json',
              return_kwargs: { filename: '@ROOT@/scheduled' },
            },
          },
          vault: {
            server: { url: vault.url },
            auth: { method: 'approle', role_id: 'the-role', secret_id: 'sdb://login/secret_id' },
            issue: { token: { role_name: 'minions' } },
            policies: {
              assign: ['all', 'minion/{minion}', 'role/{grains[role]}', 'team/{pillar[teams]}'],
            },
          },
          ext_pillar: [
            { vault: 'path=old/kv/common' },
            { vault: { path: 'secret/minions/{minion}', nesting_key: 'own' } },
            { vault: { conf: 'path=secret/roles/db' } },
          ],
        },
      },
    );
  });
  afterAll(() => Promise.all([fleet?.stop(), vault?.stop()]));

  test("each minion's pillar has what its policies grant, from both versions of kv", async () => {
    expect(await fleet.ask('*', 'pillar.items')).toEqual({
      web: {
        teams: ['shop'],
        from_team: 'sloe-4',
        from_config: 'rowan-5',
        address: 'sdb://store/secret/minions/web/word',
        motd: 'quince-1',
        own: { word: 'medlar-2' },
      },
      db: { teams: [], motd: 'quince-1', own: {}, password: 'damson-3' },
    });
    const policies = (await fleet.runner('vault.show_policies', 'web')).json();
    expect(policies).toEqual(['all', 'minion/web', 'role/web', 'team/shop']);
  });

  test('a minion reads through the master, and only what it is granted', async () => {
    const own = 'secret/minions/web';
    expect(await on('web', 'vault.read_secret', own, 'metadata=True', 'version=1')).toMatchObject({
      data: { word: 'medlar-1' },
      metadata: { version: 1 },
    });
    expect(await on('web', 'vault.list_secrets', 'secret/minions')).toEqual({ keys: ['web'] });
    expect(await on('db', 'vault.list_secrets', 'old/kv', 'keys_only=True')).toEqual(['common']);
    expect(await on('web', 'config.get', 'address')).toBe('medlar-2');
    expect(await on('web', 'config.get', 'banner')).toBe('quince-1');
    expect(await on('db', 'vault.read_secret', own)).toContain('permission denied');
    expect(await on('db', 'vault.read_secret', 'old/kv/none', 'default=spare')).toBe('spare');
    expect(await on('db', 'sdb.get', `sdb://store/${own}/word`)).toContain('permission denied');
    expect(await on('db', 'vault.read_secret', `old/kv/../../${own}`)).toContain('is not a path');
    expect((await fleet.runner('sdb.get', 'sdb://store/secret/master/word')).json()).toBe(
      'rowan-5',
    );
  });

  test("a reactor file reads with the master's own login", async () => {
    await fleet.runner('event.send', 'go');
    expect(await until('it has reacted', () => existsSync(`${fleet.root}/reacted`))).toBe(true);
  });

  test('minions that make a secret at once agree on it, and a write keeps the other keys', async () => {
    const made = await fleet.ask(
      '*',
      'sdb.get_or_set_hash',
      'sdb://store/secret/made/one',
      'length=20',
    );
    expect(made.web).toHaveLength(20);
    expect(made.db).toBe(made.web);
    expect(await on('db', 'sdb.set', 'sdb://store/secret/made/two', 'hazel-6')).toBe(true);
    expect((await vault.api('secret/data/made')).data.data).toEqual({
      one: made.web,
      two: 'hazel-6',
    });
    expect(await on('db', 'sdb.set', 'sdb://store/secret/roles/db/password', 'mine')).toContain(
      'permission denied',
    );
  });

  test('values are masked in results and the stored pillar, and no token or value is on disk', async () => {
    const [result] = Object.values<{ comment: string }>(await on('web', 'state.apply', 'show'));
    expect(result.comment).toBe(`${MASK} ${MASK} ${MASK}`);
    expect((await fleet.runner('cache.pillar', 'web')).json().web).toMatchObject({
      from_team: MASK,
      from_config: MASK,
      own: { word: MASK },
    });
    const files = fleet.hosts
      .flatMap(({ root }) =>
        readdirSync(root, { recursive: true }).map((name) => join(root, String(name))),
      )
      .filter(
        (path) =>
          !path.includes('/journal/') && statSync(path, { throwIfNoEntry: false })?.isFile(),
      );
    const written = files.map((path) => readFileSync(path, 'latin1')).join() + fleet.master.log;
    expect(written).not.toMatch(
      new RegExp(`hvs\\.|${secretId}|medlar-|damson-|sloe-|rowan-|quince-`),
    );
    const { keys } = (await vault.api('auth/token/accessors?list=true')).data;
    for (const accessor of keys) {
      const { meta } = (await vault.api('auth/token/lookup-accessor', { accessor })).data;
      expect(meta ?? {}).not.toHaveProperty('saltstack-minion');
    }
  });

  test("a returner gets no value from a scheduled runner's arguments", async () => {
    expect(await untilLines(`${fleet.root}/scheduled`)).toMatchObject([
      { fun_args: [MASK], metadata: { word: MASK }, return: { args: [MASK] } },
    ]);
  });

  test("a value that a peer's runner has read stays masked on the minion", async () => {
    const read = ['publish.runner', 'sdb.get', 'sdb://store/secret/minions/web/word'];
    const returner = ['--return=rawfile_json', `--return_kwargs={filename: ${fleet.root}/peer}`];
    expect(await on('db', ...read, ...returner)).toBe('medlar-2');
    expect(await untilLines(`${fleet.root}/peer`)).toMatchObject([{ return: MASK }]);
  });

  test('a grain gains no policy until it is approved, by itself or by way of pillar', async () => {
    const [web, db] = [fleet.minion('web'), fleet.minion('db')];
    await web.call('grains.setval', 'role', 'db');
    await db.call('grains.setval', 'teams', '[shop]');
    web.configure({ grains: { role: 'db' } });
    expect((await web.call('pillar.items')).json().local).toEqual({
      _errors: [expect.stringContaining("grain 'role' would give it pillar")],
    });
    expect((await web.call('vault.read_secret', 'secret/roles/db')).stderr).toContain(
      'permission denied',
    );
    expect(await on('db', 'pillar.get', 'teams')).toEqual(['shop']);
    expect(await on('db', 'vault.read_secret', 'secret/teams/shop')).toContain('permission denied');

    await fleet.runner('pillar.approve', 'db');
    expect(await on('db', 'vault.read_secret', 'secret/teams/shop', 'key')).toBe('sloe-4');
  });

  test("a minion that has no policy does not get the master's", async () => {
    const config = { url: vault.url, auth: { token: ROOT_TOKEN }, policies: ['{grains[role]}'] };
    const master = fleet.addHost('master', 'second', {
      config: { vault: config, pillar_roots: {}, ext_pillar: [{ vault: 'secret/roles/db' }] },
    });
    const pillarOf = async (...grains: string[]) =>
      (
        await run(master.command('brine-run', '--out=json', 'pillar.show_pillar', 'new', ...grains))
      ).json();
    expect(await pillarOf('role=role/db')).toEqual({ password: 'damson-3' });
    expect(await pillarOf()).toEqual({});
    expect(await pillarOf("role=[' ', Root]")).toEqual({});
  });

  test('a minion with no master uses its own token, and a wrong one is no missing secret', async () => {
    const minion = alone('alone', { ext_pillar: [{ vault: 'secret/roles/db' }] });
    expect((await minion.call('pillar.items')).json().local).toEqual({ password: 'damson-3' });
    expect((await minion.call('sdb.get', 'sdb://store/secret/roles/db')).json().local).toEqual({
      password: 'damson-3',
    });
    expect((await minion.call('sdb.get', 'sdb://store/secret/roles/db?none')).json().local).toBe(
      null,
    );
    minion.configure({ vault: { url: vault.url, auth: { token: 'expired-token' } } });
    const { code, stdout } = await minion.call('pillar.items');
    expect([code, stdout]).toEqual([1, expect.stringContaining('does not accept the token')]);
  });

  test("the server's certificate is checked", async () => {
    const secure = await startVault(fleet.root);
    onTestFinished(() => secure.stop());
    const read = (name: string, verify?: string) =>
      alone(name, {
        vault: { server: { url: secure.url, verify }, auth: { token: ROOT_TOKEN } },
      }).call('vault.read_secret', 'secret/none', 'default=reached');
    const authority = join(fleet.root, 'vault-ca.pem');
    expect((await read('doubting')).stderr).toContain('certificate');
    expect((await read('by-path', authority)).json().local).toBe('reached');
    expect((await read('by-text', readFileSync(authority, 'utf8'))).json().local).toBe('reached');
  });

  test('a Vault that is sealed or down fails the compile, and a default does not hide that', async () => {
    const read = ['vault.read_secret', 'old/kv/common', 'default=spare'];
    await vault.api('sys/seal', {});
    expect((await on('db', 'pillar.items'))._errors).toEqual([
      expect.stringContaining('ext_pillar vault'),
    ]);
    await fleet.master.logged('Vault is sealed');
    await vault.stop();
    expect((await fleet.brine('db', 'state.apply', 'show')).stdout).toContain(
      'Pillar failed to render',
    );
    const { code, stdout } = await fleet.brine('db', ...read);
    expect([code, stdout]).toEqual([1, expect.stringContaining('ECONNREFUSED')]);
    expect((await fleet.minion('web').call('test.ping')).stderr).toMatch(
      /minion:\d+: banner: sdb:/,
    );
  });
});
