import * as z from 'zod';
import { MAX_MINE_ENTRIES, mineName, mineTarget, type MineQuestion } from '../protocol/mine.ts';
import type { Arguments } from '../registry/bind-arguments.ts';
import { scalarText } from '../values/schemas.ts';

const textOrList = z.union([scalarText, z.array(scalarText)], 'expected text or a list');

export const targetArgument = textOrList.pipe(mineTarget);

/** One name, names between commas, or a list. Only one name alone gives an answer that is not grouped. */
const functions = textOrList
  .transform((given) => {
    const names = [...new Set(Array.isArray(given) ? given : given.split(','))];
    return { names, grouped: Array.isArray(given) || names.length > 1 };
  })
  .pipe(z.object({ names: z.array(mineName).max(MAX_MINE_ENTRIES), grouped: z.boolean() }));

/** The arguments that the function `mine.get` and the runner share. */
export const questionArguments = {
  tgt: targetArgument.describe('The minions whose entries to read, such as `web*`.'),
  fun: functions.describe(
    'The name of the entry, such as `network.ip_addrs`. For several, give a list or names with commas.',
  ),
  tgt_type: scalarText
    .pipe(z.string().max(32))
    .default('glob')
    .describe('How to read `tgt`, such as `glob`, `list`, `grain` or `compound`.'),
};

export function questionOf({
  tgt,
  fun,
  tgt_type,
}: Arguments<typeof questionArguments>): MineQuestion {
  return { target: tgt, type: tgt_type, ...fun };
}
