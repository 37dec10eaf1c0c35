import { existsSync, readdirSync, readlinkSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as wait } from 'node:timers/promises';
import fc from 'fast-check';
import { livePid, signalTree } from '../../packages/common/src/process/process-tree.ts';
import { Unreachable } from '../../packages/common/src/protocol/local-socket.ts';
import { audit, type Ledger } from './fault-audit.ts';
import { REACTOR, startRollout } from './fault-steps.ts';
import { until, type Host } from './fleet.ts';
import { controlOf, journalOf, linesIn } from './jobs.ts';
import { LossyFleet } from './lossy-fleet.ts';

export const FAULTS = [
  'kill the master',
  'kill a daemon',
  'kill a daemon and its jobs',
  'kill a daemon that the master cannot hear',
  'partition',
  'packet loss',
] as const;
/** These need several masters. After the first two, every minion is timed until it answers. */
export const CLUSTER_FAULTS = [
  'kill a master in a calm',
  "cut a master's power in a calm",
  'restart the database',
  'crash the database',
] as const;
type Fault = (typeof FAULTS)[number] | (typeof CLUSTER_FAULTS)[number];

export interface Plan {
  readonly seed: number;
  readonly masters?: number;
  readonly minions: number;
  readonly jobs: number;
  readonly jobsPerFault: number;
  /** They come in turn. */
  readonly faults: readonly Fault[];
  /** The longest partition or spell of loss. A session ends after 8 s of silence. */
  readonly longestMs: number;
  /** Empties a minion's journal whenever it restarts, which the audit must then object to. */
  readonly wipeJournals?: boolean;
}

const LANES = 4;
const LONG_DEADLINE_MS = 3_600_000;
const SIGKILL = 9;

/** The seed fixes the jobs, and each fault's victim and length. How they interleave is up to the host. */
function draw({ seed, masters = 1, minions, jobs, longestMs }: Plan) {
  const minion = fc.nat(minions - 1).map((n) => `m${n}`);
  const master = fc.nat(masters - 1);
  const step = fc.record({
    master,
    minion,
    pause: fc.constantFrom(0, 0, 0.05, 0.3),
    patient: fc.boolean(),
    fault: fc.record({ master, minion, ms: fc.nat(longestMs) }),
  });
  return fc.sample(step, { seed, numRuns: jobs, unbiased: true });
}
type Step = ReturnType<typeof draw>[number];

class Run {
  readonly ledger: Ledger = { jobs: new Map(), killedJobs: new Set() };
  readonly inflicted = new Map<Fault, number>();
  /** From a master's death until every minion has answered another, by the kind of death. */
  readonly failoverMs = new Map<Fault, number[]>();
  /** Each minion suffers one fault at a time, and so do the masters and their database together. */
  readonly #suffering = new Map<Host, Promise<void>>();
  #calm: Promise<void> | undefined;
  #rollouts = 0;
  readonly #controls;

  constructor(
    private readonly network: LossyFleet,
    private readonly plan: Plan,
  ) {
    this.#controls = network.masters.map((master) => controlOf({ master }));
  }

  async #publish(step: Omit<Step, 'fault'>): Promise<() => boolean> {
    const { minion, pause, patient } = step;
    const { root } = this.network.fleet.minion(minion);
    const mark = `job-${this.ledger.jobs.size}`;
    const entry = { minion, patient, jid: undefined as string | undefined };
    this.ledger.jobs.set(mark, entry);
    const command = `echo ${mark} >> ${root}/began; sleep ${pause}; echo ${mark} | tee -a ${root}/ended`;
    const terms = patient ? { deliverWithinMs: LONG_DEADLINE_MS } : { timeoutMs: 3000 };
    let { master } = step;
    const published = await until('a master is up', () =>
      this.#controls
        [master++ % this.#controls.length]!.publish(minion, 'cmd.run', [command], terms)
        .catch((error) => {
          const mayBe =
            error instanceof Unreachable
              ? error.stage !== 'absent'
              : /may have been/.test(error.message);
          if (!(error instanceof Unreachable) && !error.message.startsWith('the store postgres'))
            throw error;
          return mayBe && { jid: null };
        }),
    );
    // It may have been published or not, so its place goes to a job with another mark.
    if (published.jid === null) return this.#publish(step);
    entry.jid = published.jid;
    return () => linesIn(join(root, 'ended')).includes(mark);
  }

  /** Keeps pace with the fleet, without waiting for a job that a fault holds up. */
  async job(step: Step) {
    const { fleet } = this.network;
    const ended = await this.#publish(step);
    const held = () =>
      this.#suffering.has(fleet.master) || this.#suffering.has(fleet.minion(step.minion));
    await until('it ends', () => ended() || held(), 3000).catch(() => {});
  }

  async #restart(host: Host, withJobs = false) {
    await host.stop('SIGKILL');
    const journal = journalOf(host);
    // All are listed before any is killed: a job that has ended may share its worker with one that runs.
    const workers = (withJobs ? readdirSync(journal) : []).flatMap((name) => {
      const [jid = '', part] = name.split('.');
      const pid = part === 'worker' && livePid(readlinkSync(join(journal, name)));
      return pid ? [{ jid, pid }] : [];
    });
    for (const { jid, pid } of workers) {
      signalTree(pid, SIGKILL);
      if (!existsSync(join(journal, `${jid}.return`))) this.ledger.killedJobs.add(jid);
    }
    for (const name of this.plan.wipeJournals ? readdirSync(journal, { recursive: true }) : []) {
      if (/\d{20}/.test(String(name))) rmSync(join(journal, String(name)), { force: true });
    }
    host.launch();
  }

  async #timeFailover(kind: Fault, master: number) {
    const { network } = this;
    const victim = network.masters[master]!;
    const survivor = this.#controls[(master + 1) % this.#controls.length]!;
    const minions = Array.from({ length: this.plan.minions }, (_, n) => `m${n}`);
    const pingAll = async () => {
      const published = await survivor.publish(minions.join(), 'test.ping', []);
      return (await survivor.returners(published)).length === minions.length;
    };
    await until('every minion is back from the faults before', pingAll);
    const died = performance.now();
    if (kind === 'kill a master in a calm') await victim.stop('SIGKILL');
    else {
      // None of its connections is closed, to minions or to the database.
      victim.signal('SIGSTOP');
      network.plug(victim, 'down');
    }
    await until('every minion answers', pingAll);
    this.failoverMs.set(kind, [
      ...(this.failoverMs.get(kind) ?? []),
      Math.round(performance.now() - died),
    ]);
    await victim.stop('SIGKILL');
    network.plug(victim, 'up');
    await victim.start();
  }

  async #inflictOnMasters(kind: Fault, { master, ms }: Step['fault']) {
    const { fleet, masters, postgres } = this.network;
    const name = `rollout-${this.#rollouts++}`;
    await startRollout(fleet, this.#controls[master]!, name);
    await wait(ms % 100);
    if (kind.endsWith('in a calm')) return this.#timeFailover(kind, master);
    if (kind === 'kill the master') {
      await masters[master]!.stop('SIGKILL');
      await wait(ms / 10);
      await masters[master]!.start();
    } else {
      await postgres!.halt(kind === 'crash the database' ? 'SIGQUIT' : 'SIGINT');
      await wait(ms / 3);
      await postgres!.resume();
    }
    await wait(1000);
  }

  async #inflictOnMinion(kind: Fault, { master, minion, ms }: Step['fault']) {
    const { network } = this;
    const host = network.fleet.minion(minion);
    if (kind === 'partition' || kind === 'packet loss') {
      await network.lose(minion, kind === 'partition' ? 100 : 30);
      await wait(ms);
    } else if (kind === 'kill a daemon that the master cannot hear') {
      await network.lose(minion, 100, 0);
      const ended = await this.#publish({ master, minion, pause: 0, patient: true });
      await until('it ends', ended, 10_000).catch(() => {});
      await this.#restart(host);
    } else {
      // It dies with a job in hand, somewhere between taking it and returning it.
      await this.#publish({ master, minion, pause: 0.3, patient: true });
      await wait(ms % 600);
      await this.#restart(host, kind === 'kill a daemon and its jobs');
    }
    await network.lose(minion, 0);
    await host.logged('connected to the master');
  }

  /** Starts a fault, once its host is over the last. */
  async fault(kind: Fault, fault: Step['fault']) {
    const { fleet } = this.network;
    const ofMasters = /^kill the master|calm|database/.test(kind);
    const host = ofMasters ? fleet.master : fleet.minion(fault.minion);
    const needsCalm = kind.endsWith('in a calm');
    const busy = () =>
      this.#calm ?? (needsCalm ? [...this.#suffering.values()][0] : this.#suffering.get(host));
    for (let other; (other = busy());) await other;
    this.inflicted.set(kind, (this.inflicted.get(kind) ?? 0) + 1);
    const inflicting = ofMasters
      ? this.#inflictOnMasters(kind, fault)
      : this.#inflictOnMinion(kind, fault);
    const suffering = inflicting.then(() => {
      this.#suffering.delete(host);
      if (needsCalm) this.#calm = undefined;
    });
    if (needsCalm) this.#calm = suffering;
    // A failure is met by whoever next waits for this host.
    suffering.catch(() => {});
    this.#suffering.set(host, suffering);
  }

  recovered() {
    return Promise.all(this.#suffering.values());
  }
}

/** Runs jobs that each leave a mark while hosts die and links fail, then audits what became of each. */
export async function faultRun(plan: Plan) {
  const ids = Array.from({ length: plan.minions }, (_, n) => [`m${n}`, []]);
  const network = await LossyFleet.start(Object.fromEntries(ids), plan.masters, REACTOR);
  try {
    const run = new Run(network, plan);
    const steps = draw(plan).entries();
    const lane = async () => {
      for (const [n, step] of steps) {
        const kind = plan.faults[Math.floor(n / plan.jobsPerFault) % plan.faults.length]!;
        if (n % plan.jobsPerFault === 0) await run.fault(kind, step.fault);
        await run.job(step);
      }
    };
    await Promise.all(Array.from({ length: LANES }, lane));
    await run.recovered();
    return {
      faults: Object.fromEntries(run.inflicted),
      failoverMs: Object.fromEntries(run.failoverMs),
      ...(await audit(network.fleet, run.ledger)),
    };
  } finally {
    await network.stop();
  }
}
