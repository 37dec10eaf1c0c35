import { once } from 'node:events';
import { createServer, Socket } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { logTo } from '@brine/common/log/log.ts';
import { Dict } from '@brine/common/values/value.ts';
import { request } from './request.ts';

/** A server that takes connections, and says nothing. */
async function silentServer() {
  const server = createServer((socket) => socket.on('error', () => {}).resume());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const asked = once(server, 'connection').then(([socket]) => once(socket, 'data'));
  return { port: server.address().port, asked };
}

const log = logTo('silent', () => {});

const behind = (port, signal?) => ({
  config: { proxy_host: '127.0.0.1', proxy_port: port },
  opts: new Dict(),
  log,
  signal,
});

test('a silent server is given up', async () => {
  const { port } = await silentServer();
  // Fake timers do not reach a socket's own, so a minute is made a millisecond.
  const { setTimeout: original } = Object.getOwnPropertyDescriptors(Socket.prototype);
  const spy = vi.spyOn(Socket.prototype, 'setTimeout').mockImplementation(function (ms) {
    return original.value.call(this, ms / 60_000);
  });
  onTestFinished(() => spy.mockRestore());
  await expect(request({ config: {}, log }, `http://127.0.0.1:${port}/a`)).rejects.toThrow(
    `Cannot reach http://127.0.0.1:${port}/a: silent for 60 s`,
  );
});

test('a silent proxy is given up', async () => {
  const { port, asked } = await silentServer();
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const asking = request(behind(port), `https://127.0.0.1:${port}/a`);
  await asked;
  vi.advanceTimersByTime(60_000);
  await expect(asking).rejects.toThrow('the proxy did not answer in time');
});

test('a job that is ended does not wait for a silent proxy', async () => {
  const { port, asked } = await silentServer();
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const job = new AbortController();
  const asking = request(behind(port, job.signal), `https://127.0.0.1:${port}/a`);
  await asked;
  job.abort();
  await expect(asking).rejects.toThrow('Cannot reach');
});
