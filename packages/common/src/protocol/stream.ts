import type { Socket } from 'node:net';
import type { Value } from '../values/value.ts';
import { decode, encode } from './codec.ts';
import { Malformed } from './scan.ts';

const HEADER_BYTES = 4;

/** Writes one message, led by its length. False when the peer is behind in reading. */
export function writeMessage(socket: Socket, data: unknown): boolean {
  const body = encode(data);
  const message = Buffer.allocUnsafe(HEADER_BYTES + body.length);
  body.copy(message, message.writeUInt32BE(body.length));
  // Messages that are written together leave in one system call.
  if (socket.writableCorked === 0) {
    socket.cork();
    process.nextTick(() => socket.uncork());
  }
  return socket.write(message);
}

/** The messages on a TCP or Unix socket, until it closes. Leaving the loop leaves it open. */
export async function* readMessages(
  socket: Socket,
  maxBytes: number,
  maxNodes?: number,
): AsyncGenerator<Value, void> {
  let chunks: Buffer[] = [];
  let [held, needed] = [0, HEADER_BYTES];
  for await (const chunk of socket.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    held += chunk.length;
    if (held < needed) continue;
    let rest = Buffer.concat(chunks);
    for (;;) {
      const length = rest.length < HEADER_BYTES ? 0 : rest.readUInt32BE();
      if (length > maxBytes) throw new Malformed(`a message over the limit of ${maxBytes} bytes`);
      needed = HEADER_BYTES + length;
      if (rest.length < needed) break;
      yield decode(rest.subarray(HEADER_BYTES, needed), maxNodes);
      rest = rest.subarray(needed);
    }
    [chunks, held] = [[rest], rest.length];
  }
}

/** The first message, or undefined if the socket closes before one. */
export async function readMessage(
  socket: Socket,
  maxBytes: number,
  maxNodes?: number,
): Promise<Value | undefined> {
  for await (const message of readMessages(socket, maxBytes, maxNodes)) return message;
  return undefined;
}
