import type { Job } from '../store/jobs.ts';

/** A minion that has proved who it is, as the master's services see it. */
export interface Requester {
  readonly id: string;
  /** Its connection has closed, or its key is no longer accepted. */
  readonly ended: boolean;
}

/** The connection on which a minion takes jobs, whatever the transport. */
export interface MinionLink extends Requester {
  /** The minion's version. */
  readonly release: string;
  /** The IP address that it connected from, as the master sees it. */
  readonly address?: string;
  /** Names the minion's record of the jobs that it has taken. */
  readonly journal: string;
  /** Whether that record makes it ignore a job that it has had, so that one in doubt may be sent again. */
  readonly mayResend: boolean;
  /** Whether it has been offered its waiting jobs, and takes new ones. */
  ready: boolean;
  /**
   * Resolves to false when the job certainly did not arrive. A job past its deadline still goes, so
   * that the minion reports it as late.
   */
  sendJob(job: Job): Promise<boolean>;
  /** Tells the minion to connect again, perhaps to another master. */
  dismiss(reason: string): void;
}
