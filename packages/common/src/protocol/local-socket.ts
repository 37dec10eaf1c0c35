import { once } from 'node:events';
import { chmodSync, closeSync, mkdirSync, openSync, rmSync } from 'node:fs';
import { createServer, Socket } from 'node:net';
import { basename, dirname } from 'node:path';
import * as z from 'zod';
import { BrineError, hasCode, messageOf, stackOf } from '../errors/error.ts';
import type { Log } from '../log/log.ts';
import { anyValue } from '../values/schemas.ts';
import { conform } from './codec.ts';
import { MAX_MESSAGE_BYTES } from './limits.ts';
import { checkAnswer, dispatch, record } from './service.ts';
import type { Answer, Ask, Handlers, Item, Service } from './service.ts';
import { readMessage, readMessages, writeMessage } from './stream.ts';

const BEAT_MS = 1000;

const request = record({ name: z.string(), body: anyValue, sender: anyValue.optional() });
const reply = record({ kind: z.enum(['beat', 'item', 'answer', 'error']), body: anyValue });

/** The daemon is not running, or has stopped answering. */
export class Unreachable extends BrineError {
  constructor(
    /** Unless it is `absent`, the daemon may have acted on the request. */
    readonly stage: 'absent' | 'closed' | 'frozen',
    message: string,
  ) {
    super(message);
  }
}

/** The program at the other end of a request. */
export interface Caller {
  /** Aborts when it hangs up. */
  readonly signal: AbortSignal;
  /** Bytes sent to it that it has not read. */
  readonly backlog: number;
  /** Whom the program says that it acts for. The daemon decides whether to believe it. */
  sender?: unknown;
  /** Streams one item, and resolves when there is room for another. */
  send(item: unknown): Promise<void>;
}

/** A socket's path is limited to 107 bytes, so it is reached through a descriptor of its folder. */
function shortened(path: string): { address: string; release: () => void } {
  const folder = openSync(dirname(path), 'r');
  return { address: `/proc/self/fd/${folder}/${basename(path)}`, release: () => closeSync(folder) };
}

function callerOn(socket: Socket): Caller {
  const hungUp = new AbortController();
  const { signal } = hungUp;
  socket.once('close', () => hungUp.abort());
  let drained: Promise<unknown> | undefined;
  return {
    signal,
    get backlog() {
      return socket.writableLength;
    },
    async send(body) {
      if (signal.aborted || writeMessage(socket, { kind: 'item', body })) return;
      await (drained ??= once(socket, 'drain', { signal }).catch(() => {}));
      drained = undefined;
    },
  };
}

/**
 * Serves one request a connection, on a Unix socket that only this user can reach. The caller must
 * hold the daemon's lock, as an old socket is replaced. Gives the function that stops it.
 */
export async function serveLocal<S extends Service>(
  path: string,
  service: S,
  handlers: Handlers<S, Caller>,
  log: Log,
): Promise<() => void> {
  const sockets = new Set<Socket>();

  async function serve(socket: Socket): Promise<void> {
    const caller = callerOn(socket);
    const beats = setInterval(() => {
      if (caller.backlog === 0) writeMessage(socket, { kind: 'beat', body: null });
    }, BEAT_MS);
    try {
      const asked = conform(request, await readMessage(socket, MAX_MESSAGE_BYTES));
      socket.resume();
      caller.sender = asked.sender;
      writeMessage(socket, {
        kind: 'answer',
        body: await dispatch(service, handlers, asked, caller),
      });
    } catch (error) {
      if (!(error instanceof BrineError) && !caller.signal.aborted) log.error(stackOf(error));
      writeMessage(socket, { kind: 'error', body: messageOf(error) });
    } finally {
      clearInterval(beats);
      socket.end();
    }
  }

  mkdirSync(dirname(path), { recursive: true });
  chmodSync(dirname(path), 0o700);
  rmSync(path, { force: true });
  const { address, release } = shortened(path);
  const server = createServer((socket) => {
    sockets.add(socket);
    socket.on('error', () => {}).once('close', () => sockets.delete(socket));
    void serve(socket);
  });
  await once(server.listen(address), 'listening');
  chmodSync(path, 0o600);
  return () => {
    server.close();
    release();
    for (const socket of sockets) socket.destroy();
  };
}

async function connect(path: string): Promise<Socket> {
  try {
    const { address, release } = shortened(path);
    const socket = new Socket();
    await once(socket.connect(address), 'connect').finally(release);
    return socket.on('error', () => {});
  } catch (error) {
    if (hasCode(error, 'EACCES')) throw new BrineError(`only the daemon's user may use ${path}`);
    if (!hasCode(error, 'ENOENT', 'ECONNREFUSED', 'EAGAIN', 'ECONNRESET')) throw error;
    throw new Unreachable('absent', `nothing listens on ${path}`);
  }
}

export interface LocalOptions<S extends Service, Name extends keyof S> {
  onItem?(item: Item<S, Name>): void | Promise<void>;
  readonly sender?: unknown;
  /** How long the daemon may give no sign of life. */
  readonly timeoutMs?: number;
  /** Hangs up, and fails the request with the signal's reason. */
  readonly signal?: AbortSignal;
}

/** Asks a daemon on this host. */
export async function askLocal<S extends Service, Name extends keyof S & string>(
  path: string,
  service: S,
  name: Name,
  body: Ask<S, Name>,
  options: LocalOptions<S, Name> = {},
): Promise<Answer<S, Name>> {
  const { timeoutMs = 30_000, signal } = options;
  const socket = await connect(path);
  // Ticks are counted, rather than time, so that this process's own pauses do not count.
  let quiet = 0;
  const watchdog = setInterval(() => {
    quiet += BEAT_MS;
    if (quiet > timeoutMs) socket.destroy(new Unreachable('frozen', 'it has stopped answering'));
  }, BEAT_MS);
  const hangUp = (): void => void socket.destroy();
  signal?.addEventListener('abort', hangUp);
  try {
    signal?.throwIfAborted();
    writeMessage(socket, { name, body, sender: options.sender });
    for await (const message of readMessages(socket, MAX_MESSAGE_BYTES)) {
      signal?.throwIfAborted();
      // Time spent in `onItem` does not count as the daemon's silence.
      quiet = -Infinity;
      const { kind, body: content } = conform(reply, message);
      if (kind === 'answer') return checkAnswer(service, name, content);
      if (kind === 'error') throw new BrineError(conform(z.string(), content));
      const item = kind === 'item' ? service[name]?.item : undefined;
      if (item) await options.onItem?.(conform(item, content) as Item<S, Name>);
      quiet = 0;
    }
  } catch (error) {
    signal?.throwIfAborted();
    if (!hasCode(error, 'ECONNRESET', 'EPIPE')) throw error;
  } finally {
    clearInterval(watchdog);
    signal?.removeEventListener('abort', hangUp);
    socket.destroy();
  }
  throw new Unreachable('closed', 'it closed the connection');
}
