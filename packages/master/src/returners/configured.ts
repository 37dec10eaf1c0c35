import type { Loaded } from '@brine/common/config/load.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { JOB_CACHES } from '@brine/common/config/returners.ts';
import { str } from '@brine/common/values/repr.ts';
import { Dict } from '@brine/common/values/value.ts';

export const eventReturners = ({ event_return, ignored_settings }: MasterConfig): string[] =>
  ignored_settings.includes('event_return') ? [] : event_return;

export function jobCaches({ config, opts }: Loaded<MasterConfig>): string[] {
  const name = str(opts.get('master_job_cache') ?? '');
  const isCopied =
    JOB_CACHES.includes(name) && !config.ignored_settings.includes('master_job_cache');
  return isCopied ? [name] : [];
}

/** If not, none of the returners' code is loaded. */
export function hasReturners(loaded: Loaded<MasterConfig>): boolean {
  const { config } = loaded;
  const named = [...eventReturners(config), ...jobCaches(loaded), ...config.schedule_returner];
  const jobs = [...config.schedule.values()];
  return named.length > 0 || jobs.some((job) => job instanceof Dict && job.has('returner'));
}
