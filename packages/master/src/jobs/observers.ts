import { TokenBucket } from '@brine/common/async/token-bucket.ts';
import type { Return } from '@brine/common/protocol/job.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { DeliveryKey } from '../store/jobs.ts';

const MAX_NOTICE_LENGTH = 3500;
/** The rate at which progress is passed to other masters. A terminal can show no more. */
const PROGRESS_PER_SECOND = 10;

/** Told when a job's delivery to a minion changes. The new status is in the store. */
export interface JobObserver {
  /** `returned` comes with a return that this master has just stored. */
  changed(minion: string, returned?: Return): void;
  progress(minion: string, text: string): void;
}

/** Notifies those who watch a job, on any master. A notification from another may be lost. */
export class Observers {
  readonly #byJid = new Map<string, Set<JobObserver>>();
  readonly #progress = new TokenBucket(PROGRESS_PER_SECOND, PROGRESS_PER_SECOND);

  constructor(private readonly cluster: Cluster) {
    cluster.listen('deliveries', (text) => {
      const [jid = '', ...minions] = text.split(' ');
      for (const observer of this.#of(jid)) for (const minion of minions) observer.changed(minion);
    });
    cluster.listen('progress', (text) => {
      const [jid = '', minion = '', ...words] = text.split(' ');
      for (const observer of this.#of(jid)) observer.progress(minion, words.join(' '));
    });
  }

  #of(jid: string): Iterable<JobObserver> {
    return this.#byJid.get(jid) ?? [];
  }

  /** Gives the function that stops observing. */
  add(jid: string, observer: JobObserver): () => void {
    const observers = this.#byJid.get(jid) ?? new Set();
    this.#byJid.set(jid, observers.add(observer));
    return () => {
      if (observers.delete(observer) && observers.size === 0) this.#byJid.delete(jid);
    };
  }

  changed(deliveries: readonly (DeliveryKey & { readonly returned?: Return })[]): void {
    for (const { jid, minion, returned } of deliveries)
      for (const observer of this.#of(jid)) observer.changed(minion, returned);
    if (!this.cluster.shared) return;
    const notices = new Map<string, string>();
    for (const { jid, minion } of deliveries) {
      const notice = `${notices.get(jid) ?? jid} ${minion}`;
      notices.set(jid, notice);
      if (notice.length > MAX_NOTICE_LENGTH && notices.delete(jid))
        this.cluster.tell('deliveries', notice);
    }
    for (const notice of notices.values()) this.cluster.tell('deliveries', notice);
  }

  progress({ jid, minion }: DeliveryKey, text: string): void {
    for (const observer of this.#of(jid)) observer.progress(minion, text);
    if (this.#progress.take()) this.cluster.tell('progress', `${jid} ${minion} ${text}`);
  }
}
