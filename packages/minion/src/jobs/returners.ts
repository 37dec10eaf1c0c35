import { configToSend } from '@brine/common/child/messages.ts';
import { messageOf } from '@brine/common/errors/error.ts';
import type { Log } from '@brine/common/log/log.ts';
import { SecretSet } from '@brine/common/log/secret-set.ts';
import { maskedValue, secretsIn } from '@brine/common/log/secrets.ts';
import { decode, encode } from '@brine/common/protocol/codec.ts';
import { functionAndArguments, type JobSpec, type Return } from '@brine/common/protocol/job.ts';
import { keyOf, type Destination, type Item } from '@brine/common/returners/destination.ts';
import { Forwarder } from '@brine/common/returners/forwarder.ts';
import { ReturnerWorker } from '@brine/common/returners/worker.ts';
import { remembered } from '@brine/common/values/remember.ts';
import { dict, type Value } from '@brine/common/values/value.ts';
import type { Grains } from '../define/grains.ts';
import { ReturnerBacklogs } from '../journal/returner-backlog.ts';
import type { Minion, MinionSetup } from './minion.ts';

export interface ReturnersSetup extends Pick<MinionSetup, 'id' | 'program'> {
  readonly minion: Pick<Minion, 'loaded' | 'pillar'>;
  readonly grains: Pick<Grains, 'current'>;
  readonly log: Log;
}

export interface EndedJob {
  readonly jid: string;
  readonly spec: JobSpec;
  readonly returned: Return;
  /** The name of the scheduled job that this was a run of. */
  readonly schedule?: string;
}

/** A job's return in the form that Salt gives to returners, as an encoded `item`. */
export function itemOf(id: string, { jid, spec, returned, schedule }: EndedJob): Uint8Array {
  const secrets = new SecretSet([...(spec.secrets ?? []), ...(returned.secrets ?? [])]);
  const mask = (value: Value): Value => maskedValue(secrets.maskValue(value));
  const { fun, arg } = functionAndArguments(spec);
  const data = dict({
    id,
    jid,
    fun,
    fun_args: mask(arg),
    user: spec.user,
    return: mask(decode(returned.value, Infinity)),
    retcode: returned.retcode,
    success: returned.success,
    schedule,
    metadata: spec.metadata && mask(spec.metadata),
  });
  return encode({ at: Date.now(), data } satisfies Item);
}

/** A minion's returners. Each destination has its own backlog and process, and waits for no other. */
export class Returners {
  readonly backlogs: ReturnerBacklogs;
  readonly #workers = new Map<string, ReturnerWorker>();
  readonly #forwarders = new Map<string, Forwarder>();

  constructor(
    private readonly setup: ReturnersSetup,
    folder: string,
  ) {
    this.backlogs = new ReturnerBacklogs(folder, setup.minion.loaded.config, setup.log);
  }

  async send(destination: Destination, items: Uint8Array[]): Promise<void> {
    const { id, program, minion, grains, log } = this.setup;
    const worker = remembered(this.#workers, keyOf(destination), () => new ReturnerWorker(log));
    const sender = { id, program, grains: await grains.current() };
    async function onCall(): Promise<Uint8Array> {
      const pillar = await minion.pillar.current();
      return encode({ pillar, secrets: secretsIn(pillar) });
    }
    const consignment = { ...configToSend(minion.loaded), destination, items, minion: sender };
    await worker.deliver(consignment, { onCall });
  }

  forwarder(destination: Destination): Forwarder {
    const create = (): Forwarder =>
      new Forwarder({
        label: `the returner ${destination.name}`,
        backlog: this.backlogs.of(destination),
        log: this.setup.log,
        send: (items) => this.send(destination, items),
      });
    return remembered(this.#forwarders, keyOf(destination), create);
  }

  /** Resolves once the return is on disk for each destination, and waits for no sink. */
  async take(destinations: readonly Destination[], job: EndedJob): Promise<void> {
    const item = itemOf(this.setup.id, job);
    for (const destination of destinations) {
      await this.backlogs.add(destination, job.jid, item).catch((error) => {
        const lost = `the returner ${destination.name} will not get the return of job ${job.jid}`;
        this.setup.log.error(`${lost}: ${messageOf(error)}`);
      });
      this.forwarder(destination).wake();
    }
  }

  /** Forwards what an earlier daemon or `brine-call` has left. */
  async resume(): Promise<void> {
    for (const destination of await this.backlogs.destinations())
      this.forwarder(destination).wake();
  }

  async stop(): Promise<void> {
    await Promise.all(Array.from(this.#forwarders.values(), (forwarder) => forwarder.stop()));
    await Promise.all(Array.from(this.#workers.values(), (worker) => worker.stop()));
  }
}
