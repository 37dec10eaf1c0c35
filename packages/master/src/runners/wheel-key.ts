import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { KEY_STATUSES, type KeyStatus } from '@brine/common/protocol/enrolment.ts';
import { flag, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { eligible, matching } from '../operations/key-selection.ts';
import { changeKeys, RESULTS, type KeyAction } from '../operations/keys.ts';
import { groupsNamed, keysAsValue } from '../output/key-listing.ts';
import { allKeys, fingerprintOf, type Key } from '../store/keys.ts';
import { defineRunner, type RunnerContext, type RunnerResult } from './define.ts';

const match = oneOrMany(scalarText)
  .transform((globs) => globs.join(','))
  .describe("Globs of the minions' ids, such as `web*`.");
const include = flag.default(false);

const keysLike = async (globs: string, { store }: RunnerContext): Promise<Key[]> =>
  matching(await allKeys(store.db), globs);

/** Gives the keys as they now are, so none that were deleted. */
async function change(
  context: RunnerContext,
  action: KeyAction,
  globs: string,
  included: Partial<Record<KeyStatus, boolean>> = {},
): Promise<RunnerResult> {
  const { log } = context;
  const keys = await keysLike(globs, context);
  if (keys.length === 0) log.warn(`key.${action}: no key matches '${globs}'`);
  const statuses = eligible(action, included);
  const chosen = keys.filter(({ status }) => statuses.includes(status));
  const changed = await changeKeys(context, action, chosen);
  const status = RESULTS[action];
  return { value: keysAsValue(status ? changed.map(({ id }) => ({ id, status })) : []) };
}

export const accept = defineRunner({
  summary: 'Accept the pending keys that match.',
  args: {
    match,
    include_rejected: include.describe('Also accept the rejected keys that match.'),
    include_denied: include.describe('Also accept the denied keys that match.'),
  },
  effect: 'changes',
  run: ({ match: globs, include_rejected: rejected, include_denied: denied }, context) =>
    change(context, 'accept', globs, { rejected, denied }),
});

export const reject = defineRunner({
  summary: 'Reject the pending keys that match.',
  args: {
    match,
    include_accepted: include.describe('Also reject the accepted keys that match.'),
    include_denied: include.describe('Also reject the denied keys that match.'),
  },
  effect: 'changes',
  run: ({ match: globs, include_accepted: accepted, include_denied: denied }, context) =>
    change(context, 'reject', globs, { accepted, denied }),
});

const remove = defineRunner({
  summary: 'Delete the keys that match.',
  args: { match },
  effect: 'changes',
  run: (args, context) => change(context, 'delete', args.match),
});
export { remove as delete };

export const name_match = defineRunner({
  summary: 'Return the ids that match, grouped by the status of their keys.',
  args: { match },
  effect: 'reads',
  run: async (args, context) => ({ value: keysAsValue(await keysLike(args.match, context)) }),
});

export const finger = defineRunner({
  summary: 'Return the fingerprints of the keys that match.',
  args: {
    match,
    hash_type: z
      .literal('sha256')
      .optional()
      .describe('Changes nothing, as fingerprints are always SHA-256.'),
  },
  effect: 'reads',
  async run(args, context) {
    const keys = await keysLike(args.match, context);
    return { value: keysAsValue(keys.map((key) => ({ ...key, detail: fingerprintOf(key) }))) };
  },
});

export const list = defineRunner({
  summary: 'Return the ids whose keys have a given status.',
  args: {
    match: scalarText.describe(
      'The status: `accepted`, `unaccepted`, `rejected`, `denied` or `all`.',
    ),
  },
  effect: 'reads',
  async run(args, { store }) {
    const groups = groupsNamed(args.match);
    if (!groups)
      throw new BrineError('match: expected accepted, unaccepted, rejected, denied or all');
    return { value: keysAsValue(await allKeys(store.db), [...groups]) };
  },
});

export const list_all = defineRunner({
  summary: 'Return the ids of all keys, grouped by status.',
  args: {},
  effect: 'reads',
  run: async (_, { store }) => ({ value: keysAsValue(await allKeys(store.db), [...KEY_STATUSES]) }),
});
