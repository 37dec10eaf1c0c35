import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import {
  column,
  converge,
  evaluate,
  expectAnswers,
  sls,
  type States,
} from '../support/converge.ts';
import { Machine, MACHINE_NEEDS } from '../support/machine.ts';
import { unmet } from '../support/needs.ts';

const PSQL = 'psql -XAtq -v ON_ERROR_STOP=1';
/** Whatever is written takes a transaction's id. */
const WRITES = `cd /; runuser -u postgres -- ${PSQL} -c 'SELECT txid_snapshot_xmax(txid_current_snapshot())'`;
const ODD = `o'd"d\\ :x; é=1`;

describe.skipIf(unmet(...MACHINE_NEEDS, 'pg_createcluster'))('PostgreSQL', () => {
  let machine: Machine;
  const sql = (text: string, database = 'postgres') =>
    machine.sh(`cd /; runuser -u postgres -- ${PSQL} ${database}`, text);
  const logIn = (user: string, password: string) =>
    machine.sh(
      `PGPASSWORD=$(cat) ${PSQL} -h 127.0.0.1 -U ${user} -c 'SELECT current_user' postgres`,
      password,
    );

  async function changeOnce(states: States) {
    const results = await converge(machine, states, WRITES);
    expect(Object.values(column(results.dry, 'result'))).not.toContain(true);
    return results;
  }

  beforeAll(async () => {
    machine = await Machine.start();
    await machine.sh(`
      rm -rf /etc/postgresql/*
      install -d -o postgres /run/postgresql /srv/space
      pg_createcluster $(ls /usr/lib/postgresql | tail -1) test -p 5432 -d /srv/data --locale C.UTF-8 \
        -o fsync=off -o autovacuum=off -o log_statement=all -l /srv/server.log -- --no-sync
      sed -i s/scram-sha-256/md5/ /etc/postgresql/*/test/pg_hba.conf`);
  });
  afterAll(() => machine?.stop());

  test('a dry run does without the server, and a real run says that it is down', async () => {
    const states: States = { a: ['postgres_user.present'], b: ['postgres_database.absent'] };
    expect(column(await machine.apply(sls(states), 'test=True'), 'result')).toEqual({
      a: null,
      b: null,
    });
    const down = { result: false, comment: expect.stringContaining('connection to server') };
    expect(await machine.apply(sls(states))).toMatchObject({ a: down, b: down });
    await machine.sh('pg_ctlcluster $(ls /etc/postgresql) test start >/dev/null 2>&1');
  });

  test('everything is made once', async () => {
    const inApp = { name: 'bob', maintenance_db: 'app' };
    const states: States = {
      staff: ['postgres_group.present'],
      ann: [
        'postgres_user.present',
        {
          password: "ann's ﬁrst\\n",
          encrypted: 'scram-sha-256',
          groups: 'staff',
          createroles: true,
          valid_until: '2099-01-02',
        },
      ],
      bob: [
        'postgres_user.present',
        { password: 'md5-is-first', encrypted: 'md5', inherit: false },
      ],
      [ODD]: ['postgres_user.present', { default_password: 'x' }],
      app: [
        'postgres_database.present',
        { owner: 'ann', encoding: 'utf-8', lc_collate: 'C', template: 'template0' },
      ],
      oddDatabase: ['postgres_database.present', { name: ODD, owner: ODD }],
      oddSchema: ['postgres_schema.present', { name: ODD, dbname: ODD, owner: ODD }],
      sales: ['postgres_schema.present', { dbname: 'app', owner: 'ann' }],
      pg_trgm: [
        'postgres_extension.present',
        { maintenance_db: 'app', ext_version: '1.4', if_not_exists: true },
      ],
      usage: [
        'postgres_privileges.present',
        {
          ...inApp,
          object_name: 'sales',
          object_type: 'schema',
          privileges: ['USAGE'],
          grant_option: true,
        },
      ],
      all: [
        'postgres_privileges.present',
        { name: ODD, object_name: 'app', object_type: 'database', privileges: ['ALL'] },
      ],
      member: [
        'postgres_privileges.present',
        { name: 'bob', object_name: 'staff', object_type: 'group' },
      ],
    };
    const { dry, real } = await changeOnce(states);
    expect([dry.ann, real.ann]).toEqual([
      { result: null, changes: {}, comment: 'User ann is set to be created' },
      { result: true, changes: { ann: 'Present' }, comment: 'The user ann has been created' },
    ]);
    expect(await logIn('ann', "ann's ﬁrst\\n")).toBe('ann');
    expect(await logIn('bob', 'md5-is-first')).toBe('bob');
    expect(
      await sql(
        `SELECT rolname, rolcanlogin, left(rolpassword, 3) FROM pg_authid WHERE oid > 16000 ORDER BY oid`,
      ),
    ).toBe(`staff|f|\nann|t|SCR\nbob|t|md5\n${ODD}|t|SCR`);
    expect(machine.read('/srv/server.log')).not.toMatch(/rst\\|is-first/);
  });

  test('what differs is changed once', async () => {
    await sql("CREATE TABLESPACE space LOCATION '/srv/space'");
    // From PostgreSQL 16 on, CREATEROLE alone does not let her change the group.
    await sql('GRANT staff TO ann WITH ADMIN OPTION');
    await sql(
      'CREATE TABLE sales.a (id serial); CREATE VIEW sales."B b" AS SELECT 1; CREATE FUNCTION sales.f(int) RETURNS int RETURN 1; GRANT SELECT ON sales.a TO staff',
      'app',
    );
    const inSales = { name: 'staff', maintenance_db: 'app', prepend: 'sales' };
    const states: States = {
      ann: [
        'postgres_user.present',
        {
          password: 'second',
          encrypted: 'scram-sha-256',
          createdb: true,
          login: true,
          groups: ['staff', 'pg_monitor'],
          valid_until: 'infinity',
        },
      ],
      // Over the network, as a role that cannot read the hashes.
      staff: [
        'postgres_group.present',
        {
          inherit: false,
          superuser: false,
          db_host: '127.0.0.1',
          db_user: 'ann',
          db_password: 'second',
        },
      ],
      bob: ['postgres_user.present', { password: false }],
      app: [
        'postgres_database.present',
        { owner: 'bob', owner_recurse: true, tablespace: 'space' },
      ],
      public: ['postgres_schema.present', { dbname: 'postgres', owner: 'bob' }],
      pg_trgm: [
        'postgres_extension.present',
        { maintenance_db: 'app', ext_version: '1.5', schema: 'sales' },
      ],
      tables: [
        'postgres_privileges.present',
        { ...inSales, object_name: 'ALL', object_type: 'table', privileges: ['select'] },
      ],
      sequence: [
        'postgres_privileges.present',
        { ...inSales, object_name: 'a_id_seq', object_type: 'sequence', privileges: ['USAGE'] },
      ],
      function: [
        'postgres_privileges.present',
        { ...inSales, object_name: 'f(int)', object_type: 'function', privileges: ['EXECUTE'] },
      ],
      // A new database has this by default, with no entry in its list.
      connect: [
        'postgres_privileges.absent',
        {
          name: 'public',
          object_name: ODD,
          object_type: 'database',
          privileges: ['CONNECT', 'CREATE'],
        },
      ],
    };
    const { dry, real } = await changeOnce(states);
    const changes = {
      ann: { createdb: true, password: true, valid_until: 'infinity', groups: ['pg_monitor'] },
    };
    expect([dry.ann!.changes, real.ann!.changes]).toEqual([changes, changes]);
    expect(
      await sql(
        `SELECT has_table_privilege('staff', 'sales."B b"', 'SELECT'), relowner::regrole FROM pg_class WHERE relname = 'a_id_seq';
         SELECT extversion, extnamespace::regnamespace FROM pg_extension WHERE extname = 'pg_trgm';
         SELECT rolpassword IS NULL FROM pg_authid WHERE rolname = 'bob';
         SELECT has_database_privilege('ann', oid, 'CONNECT') FROM pg_database WHERE datname LIKE 'o%'`,
        'app',
      ),
    ).toBe('t|bob\n1.5|sales\nt\nf');
  });

  test("the server's own hash is recognised, and what cannot be done fails", async () => {
    await sql("ALTER ROLE bob PASSWORD 'ﬁ\u00a0é'");
    const hash = await sql("SELECT rolpassword FROM pg_authid WHERE rolname = 'bob'");
    const grant = {
      name: 'ann',
      maintenance_db: 'app',
      object_type: 'table',
      object_name: 'a',
      prepend: 'sales',
    };
    const before = await machine.sh(WRITES);
    const results = await machine.apply(
      sls({
        bob: ['postgres_user.present', { password: 'ﬁ\u00a0é', encrypted: 'scram-sha-256' }],
        hashed: ['postgres_user.present', { name: 'bob', password: hash }],
        app: ['postgres_database.present', { encoding: 'LATIN1' }],
        privilege: [
          'postgres_privileges.present',
          { ...grant, privileges: ['SELECT ON a TO bob; --'] },
        ],
        plpgsql: ['postgres_extension.present', { schema: 'public' }],
        noTable: [
          'postgres_privileges.present',
          { ...grant, object_name: 'none', privileges: ['SELECT'] },
        ],
        noSchema: [
          'postgres_privileges.present',
          { ...grant, object_name: 'ALL', prepend: 'none', privileges: ['SELECT'] },
        ],
        login: [
          'postgres_user.absent',
          { db_host: '127.0.0.1', db_user: 'ann', db_password: 'wrong' },
        ],
      }),
    );
    expect(column(results, 'result')).toEqual({
      bob: true,
      hashed: true,
      app: false,
      privilege: false,
      plpgsql: false,
      noTable: false,
      noSchema: false,
      login: false,
    });
    expect(await machine.sh(WRITES)).toBe(before);
  });

  test('functions for roles, databases, schemas and extensions', async () => {
    const inShop = "'pg_trgm', maintenance_db='shop'";
    await expectAnswers(machine, [
      ['postgres.version()', await sql('SHOW server_version')],
      ["postgres.group_create('clerks')", true],
      ["postgres.group_update('clerks', createdb=True)", true],
      ["postgres.user_update('di', createdb=True)", false],
      ["postgres.user_create('di', connlimit=2, createroles=True)", true],
      ["postgres.user_update('di', groups='clerks', rolepassword='Fig3')", true],
      ["postgres.user_exists('di')", true],
      [
        'postgres.user_list().clerks',
        expect.objectContaining({ 'can create databases': true, 'can login': false }),
      ],
      [
        'postgres.user_list().di',
        expect.objectContaining({
          connections: 2,
          'can create roles': true,
          'can login': true,
          groups: ['clerks'],
        }),
      ],
      ["postgres.db_create('shop', owner='clerks')", true],
      ["postgres.db_exists('shop')", true],
      ["postgres.db_alter('shop', owner='di')", true],
      ['postgres.db_list().shop.Owner', 'di'],
      ["postgres.schema_create('shop', 'stock', owner='di')", true],
      ["postgres.schema_create('shop', 'stock')", false],
      ["postgres.schema_get('shop', 'stock')", { owner: 'di', acl: '' }],
      [`postgres.create_extension(${inShop}, schema='stock')`, true],
      [`postgres.create_extension(${inShop}, schema='stock')`, true],
      [`postgres.is_installed_extension(${inShop})`, true],
      [`postgres.drop_extension(${inShop})`, true],
      [`postgres.is_installed_extension(${inShop})`, false],
      ["postgres.schema_remove('shop', 'stock')", true],
      ["postgres.schema_remove('shop', 'stock')", false],
      ["postgres.schema_exists('shop', 'stock')", false],
      ["postgres.schema_get('shop', 'stock')", null],
    ]);
    expect(await logIn('di', 'Fig3')).toBe('di');
    await expectAnswers(machine, [
      ["postgres.db_remove('shop')", true],
      ["postgres.db_exists('shop')", false],
      ["postgres.group_remove('clerks')", true],
      ["postgres.user_exists('clerks')", false],
      ["postgres.user_remove('di')", true],
    ]);
  });

  test("in a dry run, a tree's own state may query but not change", async () => {
    machine.write({
      '/srv/salt/_states/sql.mjs': `import { defineState, unchanged, z } from 'brine';
        export const ask = defineState({ summary: 'Asks.', args: { name: z.string() },
          plan: async ({ name }, { call }) => unchanged(String((await call('postgres.psql_query', [name])).length)) });`,
    });
    await machine.sh(`su postgres -c 'psql -qc "CREATE SEQUENCE counter"'`);
    await machine.call('saltutil.sync_states');
    const queries = { reads: "SELECT 'INSERT'", writes: "SELECT setval('counter', 99)" };
    const states = Object.entries(queries).map(([id, name]) => [id, { 'sql.ask': [{ name }] }]);
    expect(
      await machine.apply(JSON.stringify(Object.fromEntries(states)), 'test=True'),
    ).toMatchObject({
      reads: { result: true, comment: '1' },
      writes: { result: null, comment: 'The dry run stopped here: its query changes the database' },
    });
    expect(await machine.sh(`su postgres -c 'psql -Atc "SELECT last_value FROM counter"'`)).toBe(
      '1',
    );
  });

  test('functions', async () => {
    expect(
      await evaluate(
        machine,
        `postgres.psql_query('SELECT 1 AS n, NULL AS none, concat(chr(34), chr(10), chr(44)) AS text;')`,
        "postgres.user_create('cy', rolepassword='x', connlimit=3)",
        "postgres.user_create('cy')",
        "postgres.role_get('cy')['can login']",
        "postgres.privileges_grant('cy', 'app', 'database', 'CREATE,TEMP')",
        "postgres.has_privileges('cy', 'app', 'database', 'CREATE')",
        "postgres.privileges_revoke('cy', 'app', 'database', 'ALL')",
        "postgres.user_remove('cy')",
        'postgres.db_list().app.Tablespace',
        "postgres.schema_list('app').sales.owner",
      ),
    ).toEqual([
      [{ n: '1', none: '', text: '"\n,' }],
      true,
      false,
      true,
      true,
      true,
      true,
      true,
      'space',
      'bob',
    ]);
  });

  test('everything is removed once', async () => {
    const states: States = {
      tables: [
        'postgres_privileges.absent',
        {
          name: 'staff',
          maintenance_db: 'app',
          prepend: 'sales',
          object_name: 'ALL',
          object_type: 'table',
          privileges: ['ALL'],
        },
      ],
      member: [
        'postgres_privileges.absent',
        { name: 'bob', object_name: 'staff', object_type: 'group' },
      ],
      pg_trgm: ['postgres_extension.absent', { maintenance_db: 'app' }],
      oddSchema: ['postgres_schema.absent', { name: ODD, dbname: ODD }],
      app: ['postgres_database.absent'],
      oddDatabase: ['postgres_database.absent', { name: ODD }],
      [ODD]: ['postgres_user.absent'],
      staff: ['postgres_group.absent'],
    };
    const { real } = await changeOnce(states);
    expect(real.app).toEqual({
      result: true,
      changes: { app: 'Absent' },
      comment: 'Database app has been removed',
    });
    expect(
      await sql("SELECT string_agg(rolname, ' ' ORDER BY oid) FROM pg_roles WHERE oid > 16000"),
    ).toBe('ann bob');
  });

  test('a hash that fits is kept, unless it locks the role out', async () => {
    const role = (more = {}): States[string] => [
      'postgres_user.present',
      { password: 'Plum9', ...more },
    ];
    await changeOnce({ old: role({ encrypted: 'md5' }), fresh: role() });
    const states = { old: role(), fresh: role({ encrypted: true }) };
    expect(column(await machine.apply(sls(states)), 'changes')).toEqual({ old: {}, fresh: {} });
    await machine.sh(`sed -i s/md5/scram-sha-256/ /etc/postgresql/*/test/pg_hba.conf
      pg_ctlcluster $(ls /etc/postgresql) test reload`);
    await changeOnce({ old: role() });
    expect([await logIn('old', 'Plum9'), await logIn('fresh', 'Plum9')]).toEqual(['old', 'fresh']);
  });
});
