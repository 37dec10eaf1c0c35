import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { createServer, type RequestListener } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { onHost, resultsOf, type States } from './support/file-host.ts';
import { need } from './support/needs.ts';

const SUM = createHash('sha256').update('new\n').digest('hex');

/** A server on loopback, and the requests that it has had. With `pem` it speaks HTTPS. */
async function serve(pem?: string) {
  const seen: string[] = [];
  const answer: RequestListener = ({ url = '', headers }, response) => {
    seen.push(url);
    if (url === '/moved') response.writeHead(302, { location: '/file' }).end();
    else if (url === '/loop') response.writeHead(302, { location: '/loop' }).end();
    else if (url === '/broken') response.writeHead(500).end('new\n');
    else if (url === '/cut')
      response.writeHead(200, { 'content-length': 99 }).write('ne', () => response.destroy());
    else if (url === '/sums') response.end(`${'0'.repeat(64)}  other\n${SUM}  moved\n`);
    else if (url.startsWith('/echo')) response.end(JSON.stringify([url, headers.authorization]));
    else if (headers['if-none-match'] === '"1"')
      response.writeHead(304).end(() => seen.push('304'));
    else response.writeHead(200, { etag: '"1"' }).end('new\n');
  };
  const server = pem ? createSecureServer({ key: pem, cert: pem }, answer) : createServer(answer);
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close());
  return { host: `127.0.0.1:${(server.address() as AddressInfo).port}`, seen };
}

const managed = (name: string, source: string, args: object): States[string] => [
  'file.managed',
  { name: `@/${name}`, source, ...args },
];

test('a bad download leaves the old file, and its message has no password', async (t) => {
  need(t, 'root', 'namespaces');
  const web = `http://me:hunter2@${(await serve()).host}`;
  const { runs, printed } = await onHost(
    {
      wrong: managed('file', `${web}/file`, { source_hash: '0'.repeat(64) }),
      template: managed('file', `${web}/file`, { source_hash: '0'.repeat(64), template: 'jinja' }),
      unverified: managed('file', `${web}/file`, {}),
      cut: managed('file', `${web}/cut`, { skip_verify: true }),
      broken: managed('file', `${web}/broken`, { skip_verify: true }),
      loop: managed('file', `${web}/loop`, { skip_verify: true }),
    },
    `echo old > file; apply; cat file; find root -path '*downloads*' -type f`,
  );
  expect(resultsOf(runs[0])).toEqual(Array(6).fill(false));
  expect(JSON.stringify(runs)).not.toContain('hunter2');
  expect(printed).toEqual(['old']);
});

test('a file is downloaded once, and an ETag is revalidated', async (t) => {
  need(t, 'root', 'namespaces');
  const { host, seen } = await serve();
  const { printed } = await onHost(
    {
      a: managed('a', `http://${host}/moved`, { source_hash: `http://${host}/sums` }),
      b: managed('b', `http://${host}/moved`, { source_hash: SUM }),
      c: managed('c', `http://${host}/tagged`, { use_etag: true }),
    },
    'apply; rm b c; apply; cat a b c',
  );
  expect(printed).toEqual(['new', 'new', 'new']);
  expect(seen).toEqual(['/sums', '/moved', '/file', '/tagged', '/sums', '/tagged', '304']);
});

test('file.cached downloads once, and a download removes those long unused', async (t) => {
  need(t, 'root', 'namespaces');
  const { host, seen } = await serve();
  const { runs, printed } = await onHost(
    { a: ['file.cached', { name: `http://${host}/file`, source_hash: SUM }] },
    `apply test=True; apply; kept=$(find root -name downloads); rm -r $kept/*
    mkdir $kept/old $kept/recent; touch -d '31 days ago' $kept/old; apply
    touch -d '31 days ago' $kept/sha*; apply; find $kept/* -prune -mtime -1 -printf '%f\\n'; ls $kept | wc -l`,
  );
  const fetched = { result: true, changes: { hash: { old: null, new: SUM } } };
  expect(runs.map(({ a }) => a)).toMatchObject([
    { result: null },
    fetched,
    fetched,
    { result: true },
  ]);
  expect(seen).toEqual(['/file', '/file']);
  expect(printed).toEqual(['recent', `sha256-${SUM}`, '2']);
});

test('a certificate must be trusted, unless verify_ssl is off', async (t) => {
  need(t, 'root', 'namespaces', 'openssl');
  const flags =
    'req -x509 -newkey ed25519 -nodes -keyout - -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
  const pem = execFileSync('openssl', flags.split(' '), { encoding: 'utf8', stdio: 'pipe' });
  const web = `https://${(await serve(pem)).host}`;
  const { runs } = await onHost(
    {
      checked: managed('a', `${web}/a`, { skip_verify: true }),
      unchecked: managed('b', `${web}/b`, { skip_verify: true, verify_ssl: false }),
    },
    `apply; echo '${pem}' > ca.pem; echo "ca_bundle: $PWD/ca.pem" >> etc/minion; apply`,
  );
  expect(runs.map(resultsOf)).toEqual([
    [false, true],
    [true, true],
  ]);
});

test('http.query sends parameters and credentials, and reports a failure as a value', async (t) => {
  need(t, 'root', 'namespaces');
  const { host } = await serve();
  const { printed } = await onHost(
    {},
    `echo '['; call http.query http://${host}/echo params='{a: b}' username=u password=p decode=True status=True
    echo ,; call http.query http://${host}/broken; echo ']'`,
  );
  expect(JSON.parse(printed.join(''))).toMatchObject([
    { local: { status: 200, dict: ['/echo?a=b', 'Basic dTpw'] } },
    { local: { status: 500, error: 'HTTP 500: Internal Server Error' } },
  ]);
});
