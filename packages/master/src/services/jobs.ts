import { warnOnce } from '@brine/common/log/log.ts';
import { jobService } from '@brine/common/protocol/messages.ts';
import type { scheduleService } from '@brine/common/protocol/schedule.ts';
import type { Handlers } from '@brine/common/protocol/service.ts';
import type { JobParts } from '../jobs/publisher.ts';
import type { MinionLink } from '../minions/link.ts';
import { lacksPillar } from '../store/minions.ts';
import { reportedGrains, type SaveMinionData } from './minion-data.ts';
import { ScheduledRuns } from './scheduled-runs.ts';

/** Takes a minion's news of its jobs, and of the runs that its schedule started. */
export function jobHandlers(
  parts: JobParts,
  save: SaveMinionData,
): Handlers<typeof jobService & typeof scheduleService, MinionLink> {
  const { store, cluster, config, log } = parts;
  const { pending, reports, observers } = parts.dispatcher;
  const scheduledRuns = new ScheduledRuns(parts);
  return {
    async ready({ grains, jids, start, hasPillar, boot }, link) {
      if (!link.ready) await cluster.claim(link);
      if (config.master_tops.size > 0 && link.release.startsWith('0.1.'))
        warnOnce(log, `${link.id} is too old for master_tops, so its highstate lacks their states`);
      await save(link, { grains: reportedGrains(grains, link) });
      await pending.attach(link, new Set(jids), start, boot);
      return hasPillar ? lacksPillar(store.db, link.id) : null;
    },
    started: ({ jid }, link) => reports.acknowledge(link, jid, 'running').then(() => null),
    late: ({ jid }, link) => reports.acknowledge(link, jid, 'undelivered').then(() => null),
    return: ({ jid, ...rest }, link) => reports.returned(link, jid, rest).then(() => null),
    progress({ jid, text }, link) {
      observers.progress({ jid, minion: link.id }, text);
      return null;
    },
    scheduledReturn: (report, { id }) => scheduledRuns.take(id, report).then(() => null),
  };
}
