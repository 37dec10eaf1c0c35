import { execFileSync } from 'node:child_process';
import { chownSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { tlsChoices } from '../../packages/common/src/network/postgres-tls.ts';
import { Store } from '../../packages/master/src/store/store.ts';
import { freePort, until } from '../support/fleet.ts';
import { stoppedAfter } from '../support/jobs.ts';
import { need } from '../support/needs.ts';
import { Postgres, POSTGRES_NEEDS, query } from '../support/postgres.ts';

test('off this host, only sslmode=disable allows a plain connection', () => {
  const encrypted = (rest: string) => tlsChoices(`postgres://u@${rest}`).map(({ ssl }) => !!ssl);
  for (const mode of ['', '?sslmode=allow', '?sslmode=prefer', '?ssl=0'])
    expect(encrypted(`db.example.com/d${mode}`)).toEqual([true]);
  expect(encrypted('localhost/d?host=db.example.com')).toEqual([true]);
  expect(encrypted('db.example.com/d?sslmode=disable')).toEqual([false]);
  expect(() => encrypted('db.example.com/d?sslmode=requre')).toThrow('sslmode is one of');
});

test('sslmode means what it does to libpq', async (t) => {
  need(t, ...POSTGRES_NEEDS, 'openssl');
  const port = await freePort();
  let root = '';
  const server = new Postgres((folder) => {
    root = folder;
    return ['-h', '127.0.0.1', '-p', String(port)];
  });
  server.url += `&port=${port}`;
  await stoppedAfter(t, Postgres.start(server));
  async function usesTls(parameters: string, host = '127.0.0.1') {
    const database_url = `postgres://brine@${host}:${port}/postgres?${parameters}`;
    const store = await Store.open({ data_dir: root, pki_dir: root, database_url });
    const asked = sql<{ ssl: boolean }>`select ssl from pg_stat_ssl where pid = pg_backend_pid()`;
    return (await asked.execute(store.db).finally(() => store.close())).rows[0].ssl;
  }
  expect(await usesTls('')).toBe(false);
  await expect(usesTls('sslmode=require')).rejects.toThrow('offers no TLS');

  const data = join(root, 'data');
  for (const name of ['server', 'other']) {
    const request = `req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=localhost -keyout ${name}.key -out ${name}.crt`;
    execFileSync('openssl', request.split(' '), { cwd: data, stdio: 'ignore' });
  }
  chownSync(join(data, 'server.key'), statSync(data).uid, statSync(data).gid);
  await query(server.url, 'alter system set ssl = on');
  await query(server.url, 'select pg_reload_conf()');
  await until('the default uses TLS', () => usesTls(''));

  const [trusted, other] = ['server', 'other'].map((name) => `sslrootcert=${data}/${name}.crt`);
  for (const mode of ['disable', 'allow']) expect(await usesTls(`sslmode=${mode}`)).toBe(false);
  expect(await usesTls('sslmode=require')).toBe(true);
  expect(await usesTls(`sslmode=verify-ca&${trusted}`)).toBe(true);
  expect(await usesTls(`sslmode=verify-full&${trusted}`, 'localhost')).toBe(true);
  await expect(usesTls(`sslmode=verify-full&${trusted}`)).rejects.toThrow('does not match');
  await expect(usesTls(`sslmode=require&${other}`)).rejects.toThrow('self-signed');
  await expect(usesTls('sslmode=verify-full', 'localhost')).rejects.toThrow('needs sslrootcert');
  await expect(usesTls('sslrootcert=system', 'localhost')).rejects.toThrow('self-signed');
});
