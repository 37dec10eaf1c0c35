import { batches } from '@brine/common/async/batches.ts';
import { positive } from '@brine/common/config/shared.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { decode } from '@brine/common/protocol/codec.ts';
import { MINION_ID } from '@brine/common/protocol/limits.ts';
import { anyValue, flag, mapping, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict, type Value } from '@brine/common/values/value.ts';
import { sendJob } from '../../../client/send-job.ts';
import { readMinions } from '../../../store/minions.ts';
import type { Database } from '../../../store/schema.ts';
import { defineRunner } from '../../define.ts';
import { DriftGroups } from './groups.ts';

const EXIT_FAILED = 1;
const EXIT_DRIFTED = 2;

const asName = (grain: Value | undefined): string | undefined =>
  typeof grain === 'string' && MINION_ID.test(grain) ? grain : undefined;

async function learnNames(db: Database, ids: string[], groups: DriftGroups): Promise<void> {
  for (const batch of batches(ids)) {
    const stored = new Map((await readMinions(db, batch, ['grains'])).map((m) => [m.id, m.grains]));
    for (const id of batch) {
      const bytes = stored.get(id);
      const grains = bytes ? mapping.parse(decode(bytes)) : new Dict();
      groups.know([id, asName(grains.get('host')), asName(grains.get('fqdn'))]);
    }
  }
}

export const drift = defineRunner({
  summary:
    'Do a dry run of the highstate, or of `mods`, and group the minions by what would change. It exits with 0 if all are clean, 2 if some have drifted, and 1 if any failed or did not return.',
  args: {
    tgt: scalarText.or(oneOrMany(scalarText)),
    mods: anyValue.optional(),
    tgt_type: scalarText.default('glob'),
    saltenv: scalarText.optional(),
    pillarenv: scalarText.optional(),
    pillar: mapping.optional(),
    exclude: anyValue.optional(),
    queue: flag.optional(),
    timeout: positive.optional(),
    batch: scalarText.optional(),
  },
  effect: 'reads',
  async run({ tgt, tgt_type, timeout, batch, ...request }, context) {
    // With `terse`, the states that are in order never leave the minion.
    const kwargs = dict({ ...request, test: true, terse: true });
    const call = { fun: 'state.apply', args: [], kwargs };
    const groups = new DriftGroups();
    let left = 0;
    await sendJob(
      context,
      { target: tgt, targetType: tgt_type, call, timeout, batch },
      {
        async targeted({ minions, missing, unjudged }) {
          left = minions.length + missing.length + unjudged.length;
          if (left === 0) throw new BrineError('No minions matched the target.');
          await learnNames(context.store.db, minions, groups);
        },
        answer(answer) {
          groups.add(answer);
          left -= 1;
          context.printer?.status.show(`waiting for ${left}`);
        },
      },
    );
    const retcode =
      groups.count('failed') > 0 ? EXIT_FAILED : groups.count('drifted') > 0 ? EXIT_DRIFTED : 0;
    return { value: groups.report(), retcode, out: 'drift' };
  },
});
