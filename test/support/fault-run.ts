import { existsSync, readdirSync, readlinkSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as wait } from 'node:timers/promises';
import fc from 'fast-check';
import { Unreachable } from '../../packages/common/src/protocol/local-socket.ts';
import { livePid, signalTree } from '../../packages/minion/src/daemon/process-tree.ts';
import { audit, type Ledger } from './fault-audit.ts';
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
type Fault = (typeof FAULTS)[number];

export interface Plan {
  readonly seed: number;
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
function draw({ seed, minions, jobs, longestMs }: Plan) {
  const minion = fc.nat(minions - 1).map((n) => `m${n}`);
  const step = fc.record({
    minion,
    pause: fc.constantFrom(0, 0, 0.05, 0.3),
    patient: fc.boolean(),
    fault: fc.record({ minion, ms: fc.nat(longestMs) }),
  });
  return fc.sample(step, { seed, numRuns: jobs, unbiased: true });
}
type Step = ReturnType<typeof draw>[number];

class Run {
  readonly ledger: Ledger = { jobs: new Map(), killedJobs: new Set() };
  readonly inflicted = new Map<Fault, number>();
  /** Each host suffers one fault at a time. */
  readonly #suffering = new Map<Host, Promise<void>>();
  readonly #control;

  constructor(
    private readonly network: LossyFleet,
    private readonly plan: Plan,
  ) {
    this.#control = controlOf(network.fleet);
  }

  async #publish({ minion, pause, patient }: Omit<Step, 'fault'>): Promise<() => boolean> {
    const { root } = this.network.fleet.minion(minion);
    const mark = `job-${this.ledger.jobs.size}`;
    const entry = { minion, patient, jid: undefined as string | undefined };
    this.ledger.jobs.set(mark, entry);
    const command = `echo ${mark} >> ${root}/began; sleep ${pause}; echo ${mark} | tee -a ${root}/ended`;
    const terms = patient ? { deliverWithinMs: LONG_DEADLINE_MS } : { timeoutMs: 3000 };
    const published = await until('the master is up', () =>
      this.#control.publish(minion, 'cmd.run', [command], terms).catch((error) => {
        if (!(error instanceof Unreachable)) throw error;
        return error.stage !== 'absent' && { jid: null };
      }),
    );
    // It may have been published or not, so its place goes to a job with another mark.
    if (published.jid === null) return this.#publish({ minion, pause, patient });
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
    for (const name of withJobs ? readdirSync(journal) : []) {
      const [jid = '', part] = name.split('.');
      const pid = part === 'worker' && livePid(readlinkSync(join(journal, name)));
      if (!pid) continue;
      const hasReturn = () => existsSync(join(journal, `${jid}.return`));
      signalTree(pid, SIGKILL);
      if (!hasReturn()) this.ledger.killedJobs.add(jid);
    }
    for (const name of this.plan.wipeJournals ? readdirSync(journal, { recursive: true }) : []) {
      if (/\d{20}/.test(String(name))) rmSync(join(journal, String(name)), { force: true });
    }
    host.launch();
  }

  async #inflict(kind: Fault, { minion, ms }: Step['fault'], host: Host) {
    const { network } = this;
    if (kind === 'kill the master') {
      await wait(ms % 100);
      await host.stop('SIGKILL');
      await wait(ms / 10);
      await host.start();
      await wait(1000);
      return;
    }
    if (kind === 'partition' || kind === 'packet loss') {
      await network.lose(minion, kind === 'partition' ? 100 : 30);
      await wait(ms);
    } else if (kind === 'kill a daemon that the master cannot hear') {
      await network.lose(minion, 100, 0);
      const ended = await this.#publish({ minion, pause: 0, patient: true });
      await until('it ends', ended, 10_000).catch(() => {});
      await this.#restart(host);
    } else {
      // It dies with a job in hand, somewhere between taking it and returning it.
      await this.#publish({ minion, pause: 0.3, patient: true });
      await wait(ms % 600);
      await this.#restart(host, kind === 'kill a daemon and its jobs');
    }
    await network.lose(minion, 0);
    await host.logged('connected to the master');
  }

  /** Starts a fault, once its host is over the last. */
  async fault(kind: Fault, fault: Step['fault']) {
    const { fleet } = this.network;
    const host = kind === 'kill the master' ? fleet.master : fleet.minion(fault.minion);
    while (this.#suffering.has(host)) await this.#suffering.get(host);
    this.inflicted.set(kind, (this.inflicted.get(kind) ?? 0) + 1);
    const suffering = this.#inflict(kind, fault, host).then(
      () => void this.#suffering.delete(host),
    );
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
  const network = await LossyFleet.start(Object.fromEntries(ids));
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
      ...(await audit(network.fleet, run.ledger)),
    };
  } finally {
    await network.stop();
  }
}
