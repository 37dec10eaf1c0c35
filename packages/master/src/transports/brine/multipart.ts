// libzmq buffers a multipart message without limit, tells of it only when it is whole, and cannot
// close one connection. The kernel can do both: it counts the bytes that each connection has brought,
// and those that no delivered frame accounts for are in libzmq's buffers.
import { readdirSync, readlinkSync } from 'node:fs';
import { messageOf, unlessMissing } from '@brine/common/errors/error.ts';
import type { Log } from '@brine/common/log/log.ts';
import { HIGH_WATER_MARK, MAX_FRAME_BYTES } from '@brine/common/protocol/limits.ts';
import { OWN_NODE, runChecked, runProcess } from '@brine/common/process/run.ts';
import { searchPath } from '@brine/common/process/which.ts';

/** Twice what libzmq queues of one peer's whole messages. */
const MAX_BUFFERED_BYTES = 2 * HIGH_WATER_MARK * MAX_FRAME_BYTES;
/** The connections are looked at only when the master's memory has grown by this much. */
const GROWTH_BYTES = 64 * 2 ** 20;
const CUT_OFF_MS = 5000;

/**
 * Node can shut down only the sending half of a socket. A peer that sends on loses some bytes to
 * this process, and libzmq drops a connection whose next frame does not decrypt.
 */
const CUT_OFF = `new net.Socket({ fd: 3 }).on('data', () => process.exit()).end()`;

export interface Connection {
  readonly address: string;
  readonly inode: string;
  /** What libzmq has read from it. */
  readonly bytes: number;
}

/** The bytes of a peer's frames, as they were before and after the kernel was asked. */
export type Delivered = readonly [before: number, after: number];

/** What a frame takes on the wire, with its ZMTP header and CURVE's own bytes. */
export const wireBytes = ({ length }: Buffer): number => length + 33 + (length + 33 > 255 ? 9 : 2);

async function connectionsTo(port: number): Promise<Connection[]> {
  const listing = await runChecked(['ss', '-HOtine', 'state', 'connected', 'sport', `${port}`], {
    env: { PATH: searchPath(process.env.PATH).join(':') },
  });
  const line = /^\S+ +(\d+) +\d+ +\S+ +(\S+) .*\bino:(\d+) .*\bbytes_received:(\d+)/gm;
  return Array.from(listing.matchAll(line), ([, unread, address = '', inode = '', received]) => ({
    address,
    inode,
    bytes: Number(received) - Number(unread),
  }));
}

/**
 * The connections that have brought far more than any peer's frames. libzmq does not say which
 * connection a frame came by, so each peer accounts for the one that is nearest to it in bytes.
 */
export function unaccounted(
  connections: readonly Connection[],
  peers: readonly Delivered[],
): Connection[] {
  const left = connections
    .filter(({ bytes }) => bytes > MAX_BUFFERED_BYTES)
    .sort((a, b) => a.bytes - b.bytes);
  for (const [before, after] of peers.toSorted((a, b) => b[0] - a[0])) {
    const own = left.findIndex(
      ({ bytes }) => bytes >= before && bytes <= after + MAX_BUFFERED_BYTES,
    );
    if (own >= 0) left.splice(own, 1);
  }
  return left;
}

async function cutOff({ inode }: Connection): Promise<void> {
  const descriptor = readdirSync('/proc/self/fd').find(
    (name) => unlessMissing(() => readlinkSync(`/proc/self/fd/${name}`)) === `socket:[${inode}]`,
  );
  if (descriptor === undefined) return;
  await runProcess([OWN_NODE, '-e', CUT_OFF], {
    descriptors: [Number(descriptor)],
    signal: AbortSignal.timeout(CUT_OFF_MS),
  });
}

export interface MultipartGuardSetup {
  readonly port: number;
  readonly log: Log;
  /** The `wireBytes` so far of each peer, by its routing id. */
  delivered(): Map<string, number>;
  /** The minions that have connected from an IP address. */
  idsAt(host: string): string[];
}

/** Cuts off a peer that sends a multipart message with no end. */
export class MultipartGuard {
  #settledBytes = process.memoryUsage.rss();
  #busy = false;

  constructor(private readonly setup: MultipartGuardSetup) {}

  /** To be called often. It costs next to nothing while memory does not grow. */
  check(): void {
    const bytes = process.memoryUsage.rss();
    this.#settledBytes = Math.min(this.#settledBytes, bytes);
    if (this.#busy || bytes < this.#settledBytes + GROWTH_BYTES) return;
    [this.#busy, this.#settledBytes] = [true, bytes];
    this.#audit()
      .catch((error) => this.setup.log.warn(`cannot check the connections: ${messageOf(error)}`))
      .finally(() => (this.#busy = false));
  }

  async #audit(): Promise<void> {
    const { setup } = this;
    const before = setup.delivered();
    const connections = await connectionsTo(setup.port);
    const peers = Array.from(
      new Map([...before, ...setup.delivered()]),
      ([key, after]): Delivered => [before.get(key) ?? 0, after],
    );
    for (const connection of unaccounted(connections, peers)) {
      const ids = setup.idsAt(connection.address.replace(/^\[|\]?:\d+$/g, ''));
      setup.log.error(
        `cutting off ${connection.address} (${ids.join(' or ')}): it sends a multipart message with no end; delete its key`,
      );
      await cutOff(connection);
    }
  }
}
