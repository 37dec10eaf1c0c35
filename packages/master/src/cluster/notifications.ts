import { setImmediate as nextTurn, setTimeout as wait } from 'node:timers/promises';
import { Client, type ClientConfig } from 'pg';
import * as z from 'zod';
import { connectByAny } from '@brine/common/network/postgres-tls.ts';
import { connectionsTo } from '../store/postgres.ts';

const CHANNEL = 'brine';
/** PostgreSQL's limit. */
const MAX_PAYLOAD_BYTES = 7999;
const MAX_UNSENT = 1000;
const RETRY_MS = 500;
/** A connection that only listens would never find that the server has vanished. */
const PROBE_MS = 5000;

const notice = z.tuple([z.string(), z.string(), z.string()]);

/** PostgreSQL's LISTEN and NOTIFY. Notifications are dropped while the database is down. */
export class Notifications {
  readonly #listeners = new Map<string, Set<(text: string) => void>>();
  readonly #unsent = new Set<string>();
  #client: Client | undefined;
  #sending = false;
  #stopped = false;

  constructor(
    private readonly url: string,
    private readonly sender: string,
  ) {}

  /** Resolves once it listens. From then on it connects again by itself. */
  connect(): Promise<void> {
    return connectByAny(connectionsTo(this.url), (way) => this.#connectBy(way));
  }

  async #connectBy(way: ClientConfig): Promise<void> {
    const client = new Client(way);
    client.on('error', () => void client.end());
    client.on('notification', ({ payload = '' }) => this.#hear(payload));
    try {
      await client.connect();
      await client.query(`listen ${CHANNEL}`);
    } catch (error) {
      void client.end();
      throw error;
    }
    this.#client = client;
    const probe = setInterval(() => this.tell('probe'), PROBE_MS).unref();
    client.once('end', () => {
      clearInterval(probe);
      this.#client = undefined;
      void this.#reconnect();
    });
  }

  async #reconnect(): Promise<void> {
    while (!this.#stopped && !this.#client) {
      await wait(RETRY_MS);
      await this.connect().catch(() => {});
    }
  }

  #hear(payload: string): void {
    let heard: z.output<typeof notice>;
    try {
      heard = notice.parse(JSON.parse(payload));
    } catch {
      return;
    }
    const [sender, topic, text] = heard;
    if (sender !== this.sender) for (const hear of this.#listeners.get(topic) ?? []) hear(text);
  }

  listen(topic: string, hear: (text: string) => void): () => void {
    const listeners = this.#listeners.get(topic) ?? new Set();
    this.#listeners.set(topic, listeners.add(hear));
    return () => void listeners.delete(hear);
  }

  tell(topic: string, text = ''): void {
    const payload = JSON.stringify([this.sender, topic, text]);
    if (this.#unsent.size >= MAX_UNSENT || Buffer.byteLength(payload) > MAX_PAYLOAD_BYTES) return;
    this.#unsent.add(payload);
    if (!this.#sending) void this.#send();
  }

  async #send(): Promise<void> {
    this.#sending = true;
    while (this.#unsent.size > 0) {
      await nextTurn();
      const [client, payloads] = [this.#client, [...this.#unsent]];
      this.#unsent.clear();
      await client
        ?.query('select pg_notify($1, payload) from unnest($2::text[]) payload', [
          CHANNEL,
          payloads,
        ])
        .catch(() => void client.end());
    }
    this.#sending = false;
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await this.#client?.end();
  }
}
