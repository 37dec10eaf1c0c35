// The external pillar `vault`.
import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { warnOnce } from '@brine/common/log/log.ts';
import { keepAsSecret } from '@brine/common/log/secrets.ts';
import { parseSettings } from '@brine/common/pillar/external/external-pillar.ts';
import { merge, MERGE_STRATEGIES } from '@brine/common/values/merge.ts';
import { flag, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { withVault } from './access.ts';
import { expandPattern } from './patterns.ts';
import { secretOf } from './secret.ts';

const shape = {
  path: scalarText.optional(),
  nesting_key: scalarText.optional(),
  merge_strategy: z.enum(MERGE_STRATEGIES).optional(),
  merge_lists: flag.optional(),
  /** The older name of `path`. */
  conf: scalarText.optional(),
};

/** From `secret/web`, or from the older `path=secret/web`, which other words may surround. */
function patternIn(given = ''): string {
  const words = given.trim().split(/\s+/);
  const pattern =
    words.find((word) => word.startsWith('path='))?.slice('path='.length) ??
    (words.length === 1 ? words[0] : undefined);
  if (!pattern) throw new BrineError('expected a path, such as secret/minions/{minion}');
  return pattern;
}

export async function vaultPillar(context: Context, given: Value): Promise<Value> {
  const { id, config, log } = context;
  const settings = parseSettings(shape, given);
  const pattern = patternIn(settings.conf ?? settings.path);
  if (context.onMaster?.choosesPolicies) return null;
  const names = { minion: () => id, pillar: () => context.pillar.current() };
  const paths = await expandPattern(pattern, names);
  const strategy = settings.merge_strategy ?? config.pillar_source_merging_strategy;
  const lists = settings.merge_lists ?? config.pillar_merge_lists;
  let pillar = new Dict();
  if (paths.length > 0) {
    await withVault(context, async (ask) => {
      for (const path of paths) {
        const answer = await ask({ operation: 'read', path });
        if (answer.status === 'ok')
          pillar = merge(pillar, keepAsSecret(secretOf(answer).data), strategy, { lists });
        else if (answer.status === 'missing') log.debug(`pillar of ${id}: Vault has no ${path}`);
        else warnOnce(log, `pillar of ${id}: no Vault policy grants ${path}, so it is left out`);
      }
    });
  }
  return settings.nesting_key ? new Dict([[settings.nesting_key, pillar]]) : pillar;
}
