import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { until } from './fleet.ts';

/** The whole lines of a JSON file, parsed. */
export const linesOf = (path: string) =>
  (existsSync(path) ? readFileSync(path, 'utf8').split('\n').slice(0, -1) : []).map((line) =>
    JSON.parse(line),
  );

export async function untilLines(path: string, count = 1) {
  await until(`${path} has ${count} lines`, () => linesOf(path).length >= count);
  return linesOf(path);
}

/** A web server on the loopback. It keeps what is posted while its `status` is 200; with 0 it never answers. */
export async function webSink(status = 200) {
  const taken: { tag?: string; data?: Record<string, unknown> }[] = [];
  const server = createServer((request, response) => {
    void json(request).then((body) => {
      sink.requests += 1;
      sink.token = request.headers.authorization;
      if (sink.status === 200) taken.push(...([body].flat() as typeof taken));
      if (sink.status > 0) response.writeHead(sink.status, { location: '/moved' }).end();
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const sink = {
    status,
    taken,
    requests: 0,
    token: undefined as string | undefined,
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/secret-path`,
    tags: () => taken.map(({ tag }) => tag),
    close: () => server.close().closeAllConnections(),
  };
  return sink;
}
