import { statfs } from 'node:fs/promises';
import { messageOf } from '@brine/common/errors/error.ts';
import { warnOnce } from '@brine/common/log/log.ts';
import { compilePattern } from '@brine/common/regex/pattern.ts';
import { dict, Float, type Dict } from '@brine/common/values/value.ts';
import { activeMounts } from '../../host/mounts/active.ts';
import type { OpenSource } from '../source.ts';
import { percentOf } from './percent.ts';

export const open: OpenSource<'diskusage'> = (limits, { log }) => {
  const rules = Object.entries(limits).map(([text, limit]) => {
    return { text, limit, pattern: compilePattern(text.endsWith('$') ? text : `${text}$`) };
  });

  /** Blocks that are reserved for root count as neither used nor free, as in `df`. */
  async function usageOf(mount: string): Promise<number | undefined> {
    try {
      const { blocks, bfree, bavail } = await statfs(mount);
      return percentOf(blocks - bfree, blocks - bfree + bavail);
    } catch (error) {
      warnOnce(log, `the diskusage beacon cannot read ${mount}: ${messageOf(error)}`);
      return undefined;
    }
  }

  async function poll(): Promise<Dict[]> {
    const points = [...new Set(activeMounts().map(({ point }) => point))];
    const events: Dict[] = [];
    for (const { text, limit, pattern } of rules) {
      const mounts = points.filter((point) => pattern.match(point));
      if (mounts.length === 0) warnOnce(log, `the diskusage beacon finds no mount point ${text}`);
      for (const mount of mounts) {
        const usage = await usageOf(mount);
        if (usage !== undefined && usage >= limit)
          events.push(dict({ diskusage: new Float(usage), mount }));
      }
    }
    return events;
  }
  return { poll, samples: true };
};
