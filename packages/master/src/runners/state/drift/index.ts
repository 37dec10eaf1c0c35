import { batches } from '@brine/common/async/batches.ts';
import { positive } from '@brine/common/config/shared.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { decode } from '@brine/common/protocol/codec.ts';
import { MINION_ID } from '@brine/common/protocol/limits.ts';
import { takes } from '@brine/common/values/schema-types.ts';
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
    'Do a dry run on the minions that match, and group them by what would change. It exits with 0 if nothing would change, 2 if something would, and 1 if a minion failed or did not return.',
  args: {
    tgt: scalarText.or(oneOrMany(scalarText)).describe('The minions to examine, such as `web*`.'),
    mods: takes(
      'a list, or text with commas',
      anyValue
        .optional()
        .describe('The SLS files to do the dry run of. Without any, it is the highstate.'),
    ),
    tgt_type: scalarText
      .default('glob')
      .describe('How to read `tgt`, such as `glob`, `list`, `grain` or `compound`.'),
    saltenv: scalarText
      .optional()
      .describe('The environment of the state tree that the minions use.'),
    pillarenv: scalarText
      .optional()
      .describe("The one environment that the minions' pillar is compiled from."),
    pillar: mapping.optional().describe("Values to merge over each minion's pillar."),
    exclude: takes(
      'a list, or text with commas',
      anyValue
        .optional()
        .describe(
          'SLS files to leave out, by name or glob. In a list, `{id: ID}` leaves out one state.',
        ),
    ),
    queue: flag
      .optional()
      .describe(
        "If a state run is under way on a minion, wait for it instead of counting the minion as failed. Without it, each minion's `state_queue` applies.",
      ),
    timeout: positive
      .optional()
      .describe(
        "How many seconds a minion has to take the job. Without it, the master's setting `timeout` applies.",
      ),
    batch: scalarText
      .optional()
      .describe(
        'Examine this many minions at a time, to spread the load: a number, or a percentage such as `10%`.',
      ),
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
