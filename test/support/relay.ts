import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

/** With CURVE's own bytes. Any request is longer. */
const MAX_BEAT_BYTES = 72;

/** Stands before a job port on loopback, to delay what passes each way, and to count it. */
export class Relay {
  /** Bytes from the master. */
  received = 0;
  /** How often a minion's workers have asked the master. Requests that go together count once. */
  roundTrips = 0;
  delayMs = 0;
  #connections = 0;
  readonly #server = createServer({ noDelay: true }, (socket) => this.#join(socket));

  private constructor(private readonly masterPort: number) {}

  static async before(masterPort: number) {
    const relay = new Relay(masterPort);
    await once(relay.#server.listen(0, '127.0.0.1').unref(), 'listening');
    return relay;
  }

  get port() {
    return (this.#server.address() as AddressInfo).port;
  }

  #join(minion: Socket) {
    const master = connect({ host: '127.0.0.1', port: this.masterPort, noDelay: true });
    // The first connection is the daemon's, which reports progress without waiting for an answer.
    const isWorker = ++this.#connections > 1;
    let answered = true;
    this.#pass(minion, master, (bytes) => {
      if (!isWorker || !answered || bytes <= MAX_BEAT_BYTES) return;
      answered = false;
      this.roundTrips += 1;
    });
    this.#pass(master, minion, (bytes) => {
      this.received += bytes;
      answered = true;
    });
  }

  #pass(from: Socket, to: Socket, count: (bytes: number) => void) {
    from.on('error', () => {}).on('close', () => to.destroy());
    from.on('data', (chunk) => {
      count(chunk.length);
      setTimeout(() => to.write(chunk), this.delayMs);
    });
  }
}
