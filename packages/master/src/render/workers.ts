import { WorkerProcess, type WorkerSetup } from './worker-process.ts';

/** Long enough to stay warm between an operator's commands. */
const IDLE_MS = 20_000;

/** Worker processes, which exist only while there is work. */
export class Workers {
  readonly #all = new Set<WorkerProcess>();
  /** The one that was used last comes last, and is used next: its code is the warmest. */
  readonly #idle = new Map<WorkerProcess, NodeJS.Timeout>();

  constructor(private readonly setup: WorkerSetup) {}

  async use<T>(work: (worker: WorkerProcess) => Promise<T>): Promise<T> {
    const worker = [...this.#idle.keys()].findLast(({ isUsable }) => isUsable) ?? this.#start();
    this.#wake(worker);
    try {
      return await work(worker);
    } finally {
      if (worker.isUsable)
        this.#idle.set(
          worker,
          setTimeout(() => void worker.stop(), IDLE_MS),
        );
    }
  }

  async stop(): Promise<void> {
    await Promise.all(Array.from(this.#all, (worker) => worker.stop()));
  }

  #start(): WorkerProcess {
    const worker = new WorkerProcess(this.setup);
    this.#all.add(worker);
    void worker.ended.then(() => {
      this.#wake(worker);
      this.#all.delete(worker);
    });
    return worker;
  }

  #wake(worker: WorkerProcess): void {
    clearTimeout(this.#idle.get(worker));
    this.#idle.delete(worker);
  }
}
