import type { Refusal } from '@brine/common/config/faults.ts';
import { placeInConfig } from '@brine/common/config/read.ts';
import { logTo } from '@brine/common/log/log.ts';
import { SecretSet } from '@brine/common/log/secret-set.ts';
import { maskedValue } from '@brine/common/log/secrets.ts';
import { encode } from '@brine/common/protocol/codec.ts';
import { functionAndArguments } from '@brine/common/protocol/job.ts';
import type { ReturnTo } from '@brine/common/protocol/return-to.ts';
import { destinationsOf, keyOf } from '@brine/common/returners/destination.ts';
import type { Destination, Item } from '@brine/common/returners/destination.ts';
import { readSchedule } from '@brine/common/schedule/read-schedule.ts';
import type { ScheduledJob } from '@brine/common/schedule/scheduled-job.ts';
import { globMatcher } from '@brine/common/text/glob.ts';
import { fileRoots } from '@brine/common/trees/roots.ts';
import { remembered } from '@brine/common/values/remember.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { masterId, returnerFaults } from '@brine/minion/context/embed.ts';
import type { RunOutcome } from '../operations/launch-runner.ts';
import { eventReturners, jobCaches } from './configured.ts';
import { summaries } from './queries.ts';
import { OWN_TAGS, Returner, type ReturnerParts } from './returner.ts';
import type { Batching } from './stored-backlog.ts';

const PROMPTLY: Batching = { most: 250, least: 1, maxWaitMs: 0 };
/** A tree's `returner` is called for each return, so a batch could fail half way. */
const ONE_BY_ONE: Batching = { ...PROMPTLY, most: 1 };
const JOB_TAGS = /^salt\/job\/\d{20}\/(new$|ret\/)/;

function scheduledJobs({ config }: Pick<ReturnerParts, 'config'>): ScheduledJob[] {
  // The schedule logs its own faults.
  const silent = logTo('error', () => {});
  return [...readSchedule(config.schedule, new Dict(), silent).jobs.values()];
}

/** What is wrong with the returners that a master's config names. */
export async function mastersReturnerFaults(loaded: ReturnerParts['loaded']): Promise<Refusal[]> {
  const { config, opts, raw } = loaded;
  const host = {
    tree: fileRoots(config),
    saltenvs: ['base'],
    config: opts,
  };
  const uses: (readonly [key: string, ReturnTo | undefined])[] = [
    ['event_return', { names: eventReturners(config) }],
    ['master_job_cache', { names: jobCaches(loaded) }],
    ['schedule_returner', { names: config.schedule_returner }],
    ...scheduledJobs(loaded).map(({ returnTo }) => ['schedule', returnTo] as const),
  ];
  const faults: Refusal[] = [];
  for (const [key, asked] of uses) {
    const place = placeInConfig(raw, [key]) ?? { file: config.conf_file };
    for (const fault of asked ? await returnerFaults(asked, host) : [])
      faults.push({ message: `${key}: ${fault}`, place });
  }
  return faults;
}

/** The returners that run on the master. Only its own config says what and where they are. */
export class Returners {
  readonly #byKey = new Map<string, Returner>();

  private constructor(
    private readonly parts: ReturnerParts,
    private readonly id: string,
  ) {}

  /** A sink that is down does not hold up the start. */
  static async start(parts: ReturnerParts): Promise<Returners> {
    const { loaded, config, store, log } = parts;
    const all = new Returners(parts, await masterId(config));
    all.#followEvents();
    for (const name of jobCaches(loaded))
      all.#consume({ name, use: 'job_cache' }, PROMPTLY, (tag) => JOB_TAGS.test(tag));
    for (const job of scheduledJobs(parts)) all.#ofJob(job);
    for (const { sink, items } of await summaries(store.db)) {
      if (all.#byKey.has(sink)) continue;
      const advice = "see 'brine-run returners.backlog'";
      log.warn(`${items} items wait in ${sink}, for a returner that this master lacks; ${advice}`);
    }
    return all;
  }

  #open(destination: Destination, batching: Batching): Returner {
    const create = (): Returner => new Returner(this.parts, destination, batching);
    return remembered(this.#byKey, keyOf(destination), create);
  }

  #item(data: Dict): Uint8Array {
    return encode({ at: Date.now(), master: this.id, data } satisfies Item);
  }

  #consume(destination: Destination, batching: Batching, wants: (tag: string) => boolean): void {
    const returner = this.#open(destination, batching);
    this.parts.events.consumers.push({
      wants,
      keep: (db, tag, data) =>
        returner.keep(db, this.#item(dict({ tag, data })), tag.startsWith(OWN_TAGS)),
    });
  }

  #followEvents(): void {
    const { config } = this.parts;
    const only = config.event_return_whitelist.map(globMatcher);
    const never = config.event_return_blacklist.map(globMatcher);
    const wants = (tag: string): boolean =>
      (only.length === 0 || only.some((matches) => matches(tag))) &&
      !never.some((matches) => matches(tag));
    const batching = {
      ...PROMPTLY,
      least: config.event_return_queue,
      maxWaitMs: config.event_return_queue_max_seconds * 1000 || Infinity,
    };
    for (const name of eventReturners(config))
      this.#consume({ name, use: 'event_return' }, batching, wants);
  }

  #ofJob({ returnTo }: ScheduledJob): Returner[] {
    const destinations = destinationsOf(returnTo, this.parts.config.schedule_returner);
    return destinations.map((destination) => this.#open(destination, ONE_BY_ONE));
  }

  /** Keeps the result of a job of the master's own schedule for that job's returners. */
  async takeScheduled(
    job: ScheduledJob,
    { jid, value, retcode, secrets }: RunOutcome,
  ): Promise<void> {
    const returners = this.#ofJob(job);
    if (returners.length === 0) return;
    const { schedule } = job.call;
    const { fun, arg } = functionAndArguments({ calls: [job.call] });
    // The config may have had these from an `sdb://` address.
    const fun_args = maskedValue(arg);
    const metadata = job.call.metadata && maskedValue(job.call.metadata);
    const masked = new SecretSet(secrets).maskValue(value);
    const result = { return: masked, retcode, success: retcode === 0 };
    const item = this.#item(
      dict({ id: this.id, jid, fun, fun_args, ...result, schedule, metadata }),
    );
    await this.parts.store.write(async (db) => {
      for (const returner of returners) await returner.keep(db, item);
    });
  }

  async stop(): Promise<void> {
    await Promise.all(Array.from(this.#byKey.values(), (returner) => returner.stop()));
  }
}
