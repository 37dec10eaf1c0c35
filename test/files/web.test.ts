import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { createServer, type IncomingMessage, type RequestListener } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { connect, type AddressInfo } from 'node:net';
import { pipeline } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { onHost, resultsOf, type States } from '../support/file-host.ts';
import { need } from '../support/needs.ts';

const SUM = createHash('sha256').update('new\n').digest('hex');

/** A server on loopback, and the requests that it has had. With `pem` it speaks HTTPS. */
async function serve(pem?: string) {
  const seen: string[] = [];
  const answer: RequestListener = ({ url = '', headers }, response) => {
    seen.push(url);
    if (url === '/moved') response.writeHead(302, { location: '/file' }).end();
    else if (url === '/loop') response.writeHead(302, { location: '/loop' }).end();
    else if (url === '/down')
      response.writeHead(302, { location: `http://${headers.host}/` }).end();
    else if (url === '/empty') response.writeHead(204).end();
    else if (url.startsWith('/denied')) response.writeHead(403).end();
    else if (url.startsWith('/count'))
      response.end(`${Math.min(2, seen.filter((each) => each === url).length)}\n`);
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

function certificate() {
  const flags =
    'req -x509 -newkey ed25519 -nodes -keyout - -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
  return execFileSync('openssl', flags.split(' '), { encoding: 'utf8', stdio: 'pipe' });
}

/** An HTTP proxy on loopback that wants the login `me:p@ss`, and what it was asked for. */
async function serveProxy() {
  const seen: string[] = [];
  const admits = ({ headers, method, url }: IncomingMessage) =>
    headers['proxy-authorization'] === `Basic ${btoa('me:p@ss')}` && seen.push(`${method} ${url}`);
  const server = createServer((request, response) =>
    response.writeHead(admits(request) ? 200 : 407).end('proxied\n'),
  ).on('connect', (request, client) => {
    if (!admits(request)) return void client.end('HTTP/1.1 407 Login needed\r\n\r\n');
    const origin = connect(Number(request.url?.split(':')[1]), '127.0.0.1');
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(client, origin, client, () => {});
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close());
  return { port: (server.address() as AddressInfo).port, seen };
}

const managed = (name: string, source: string, args: object): States[string] => [
  'file.managed',
  { name: `@/${name}`, source, ...args },
];

test('a bad download leaves the old file, and its message has no password or token', async (t) => {
  need(t, 'root', 'namespaces');
  const web = `http://me:hunter2@${(await serve()).host}`;
  const { runs, printed } = await onHost(
    {
      wrong: managed('file', `${web}/file`, { source_hash: '0'.repeat(64) }),
      template: managed('file', `${web}/file`, { source_hash: '0'.repeat(64), template: 'jinja' }),
      unverified: managed('file', `${web}/file`, {}),
      cut: managed('file', `${web}/cut`, { skip_verify: true }),
      broken: managed('file', `${web}/broken`, { skip_verify: true }),
      empty: managed('file', `${web}/empty`, { skip_verify: true }),
      unlisted: managed('file', `${web}/file`, { source_hash: `${web}/sums` }),
      token: managed('file', `${web}/denied?t=hunter2`, { skip_verify: true }),
      named: ['file.cached', { name: `${web}/denied?private_token=hunter2`, skip_verify: true }],
      invalid: managed('file', 'http://me:a/hunter2@127.0.0.1/', { skip_verify: true }),
      loop: managed('file', `${web}/loop`, { skip_verify: true }),
    },
    `echo old > file; apply; cat file; find root -path '*downloads*' -type f ! -name 'sums*'`,
  );
  expect(resultsOf(runs[0])).toEqual(Array(11).fill(false));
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

test('a certificate must be trusted, unless verify_ssl is off, and https never becomes http', async (t) => {
  need(t, 'root', 'namespaces', 'openssl');
  const pem = certificate();
  const web = `https://${(await serve(pem)).host}`;
  const { runs } = await onHost(
    {
      checked: managed('a', `${web}/a`, { skip_verify: true }),
      unchecked: managed('b', `${web}/b`, { skip_verify: true, verify_ssl: false }),
      down: managed('c', `${web}/down`, { skip_verify: true, verify_ssl: false }),
    },
    `apply; echo '${pem}' > ca.pem; echo "ca_bundle: $PWD/ca.pem" >> etc/minion; apply`,
  );
  expect(runs.map(resultsOf)).toEqual([
    [false, true, false],
    [true, true, false],
  ]);
  expect(runs[0]?.down?.comment).toContain('redirects from https to http:');
});

test('http.query sends parameters and credentials, and reports a failure as a value', async (t) => {
  need(t, 'root', 'namespaces');
  const { host } = await serve();
  const { printed } = await onHost(
    {},
    `echo '['; call http.query http://${host}/echo params='{a: b}' username=u password=p decode=True status=True
    echo ,; call http.query http://${host}/broken
    echo ,; call http.query http://${host}/echo header_list='["Authorization: a: b"]' decode=True
    echo ,; call http.query http://${host}/file header_dict='{If-None-Match: other}' headers=True
    echo ,; call slsutil.renderer default_renderer=jinja string="{{ ('http://${host}/file' | http_query(status=True)).status }}"; echo ']'`,
  );
  expect(JSON.parse(printed.join(''))).toMatchObject([
    { local: { status: 200, dict: ['/echo?a=b', 'Basic dTpw'] } },
    { local: { status: 500, error: 'HTTP 500: Internal Server Error' } },
    { local: { dict: ['/echo', 'a: b'] } },
    { local: { body: 'new\n', headers: { Etag: '"1"' } } },
    { local: '200' },
  ]);
});

test('a download without a hash follows the server, and a damaged one is fetched again', async (t) => {
  need(t, 'root', 'namespaces');
  const { host } = await serve();
  const { runs, printed } = await onHost(
    {
      a: managed('a', `http://${host}/count`, { skip_verify: true }),
      b: managed('b', `http://${host}/file`, { source_hash: SUM }),
      c: managed('c', `http://${host}/tagged`, { skip_verify: true }),
      d: ['file.cached', { name: `http://${host}/count2`, skip_verify: true }],
    },
    `apply; rm b c; for f in $(find root -name file -o -name tagged); do echo damaged > $f; done
    apply test=True; apply; apply test=True; cat a b c $(find root -name count2)`,
  );
  expect(printed).toEqual(['2', 'new', 'new', '2']);
  expect(runs.map(({ d }) => d?.result)).toEqual([true, null, true, true]);
});

test('downloads go through proxy_host, unless no_proxy names the host', async (t) => {
  need(t, 'root', 'namespaces', 'openssl');
  const pem = certificate();
  const [plain, secure, proxy] = await Promise.all([serve(), serve(pem), serveProxy()]);
  const { runs, printed } = await onHost(
    {
      plain: managed('a', `http://${plain.host}/file`, { skip_verify: true }),
      secure: managed('b', `https://${secure.host}/file`, { skip_verify: true }),
    },
    `set_key() { echo "$1" >> etc/minion; }; echo '${pem}' > ca.pem
    set_key 'proxy_host: 127.0.0.1'; set_key 'proxy_port: ${proxy.port}'; apply
    set_key 'proxy_username: me'; set_key 'proxy_password: p@ss'; apply
    set_key "ca_bundle: $PWD/ca.pem"; apply; cat a b
    set_key 'no_proxy: [127.0.0.1]'; apply; cat a`,
  );
  expect(runs.map(resultsOf)).toEqual([
    [false, false],
    [true, false],
    [true, true],
    [true, true],
  ]);
  expect(runs[0]?.secure?.comment).toContain('the proxy answered HTTP 407');
  expect(printed).toEqual(['proxied', 'new', 'new']);
  const asked = [`GET http://${plain.host}/file`, `CONNECT ${secure.host}`];
  expect(proxy.seen).toEqual([...asked, ...asked]);
});
