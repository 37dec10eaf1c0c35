// A job's returners run on its minions. The master checks what it can, and connects to no sink.
import { BrineError } from '@brine/common/errors/error.ts';
import type { ReturnTo } from '@brine/common/protocol/return-to.ts';
import { someOf } from '@brine/common/text/some-of.ts';
import type { ClusterParts } from '../cluster/cluster.ts';
import { findJob } from '../store/jobs.ts';
import { specOf } from './describe.ts';

/** This release runs a job and ignores its returners. */
const lacksReturners = (release: string | undefined): boolean => release === '0.1.0';

/** Throws if a job with these returners must not be sent. */
export async function checkReturners(
  { config, presence, cluster, store }: ClusterParts,
  asked: ReturnTo,
  minions: readonly string[],
): Promise<void> {
  const { fileRoots } = await import('@brine/common/trees/roots.ts');
  const { returnerFaults } = await import('@brine/minion/context/embed.ts');
  const faults = await returnerFaults(asked, { tree: fileRoots(config) });
  const elsewhere = await cluster.elsewhere(store.db, minions);
  const old = minions.filter((id) =>
    lacksReturners(presence.ready(id)?.release ?? elsewhere.get(id)),
  );
  if (old.length > 0)
    faults.push(`upgrade these minions, as they have no returners: ${someOf(old)}`);
  if (faults.length > 0) throw new BrineError(faults.join('\n'));
}

/** For an old minion that was away when the job was checked. */
export async function reportIgnoredReturners(
  { presence, store, log }: ClusterParts,
  minion: string,
  jid: string,
): Promise<void> {
  const job = lacksReturners(presence.ready(minion)?.release) && (await findJob(store.db, jid));
  if (job && specOf(job).returnTo)
    log.error(
      `${minion} is too old to have returners, so those of job ${jid} did not get its return`,
    );
}
