import * as z from 'zod';
import { BrineError } from '../errors/error.ts';
import { bytes, nothing, record, type Service } from './service.ts';

/** For all of one minion's entries together. */
const MAX_MINE_BYTES = 4 * 2 ** 20;
export const MAX_MINE_ENTRIES = 256;
/** For one entry. */
export const MAX_MINE_NODES = 200_000;
const MAX_TARGET_CHARACTERS = 2 ** 18;

export function checkMineSize(
  entries: readonly { value: Uint8Array | null; allow: unknown }[],
): void {
  const size = entries.reduce(
    (sum, { value, allow }) => sum + (value?.length ?? 0) + JSON.stringify(allow).length,
    0,
  );
  if (entries.length <= MAX_MINE_ENTRIES && size <= MAX_MINE_BYTES) return;
  throw new BrineError(
    `a minion's mine may hold at most ${MAX_MINE_ENTRIES} entries and ${MAX_MINE_BYTES} bytes`,
  );
}

export const mineName = z
  .string()
  .regex(/^[^\0]{0,255}$/, 'a name in the mine may have at most 255 characters, and no NUL');
const names = z.array(mineName).max(MAX_MINE_ENTRIES);

export const mineTarget = z
  .union([z.string(), z.array(z.string())])
  .refine(
    (target) => String(target).length <= MAX_TARGET_CHARACTERS,
    `a target may have at most ${MAX_TARGET_CHARACTERS} characters`,
  );
const targeting = { target: mineTarget, type: z.string().max(32) };

const entry = record({
  name: mineName,
  /** Null when its function failed. */
  value: bytes.nullable(),
  allow: record(targeting).nullable(),
});
export type MineEntry = z.output<typeof entry>;

/** `grouped` asks for the answer by name and then by minion, and not by minion alone. */
const question = record({ ...targeting, names, grouped: z.boolean() });
export type MineQuestion = z.output<typeof question>;

export const mineService = {
  readMine: { ask: question, answer: record({ data: bytes, warnings: z.array(z.string()) }) },
  /** Stores entries beside the minion's others, or with `clear` in their place. */
  storeMine: {
    ask: record({ entries: z.array(entry).max(MAX_MINE_ENTRIES), clear: z.boolean() }),
    answer: nothing,
  },
  deleteMine: { ask: record({ name: mineName }), answer: nothing },
} satisfies Service;
