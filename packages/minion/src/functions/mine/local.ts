import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { BrineError, unlessMissing } from '@brine/common/errors/error.ts';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { withLock } from '@brine/common/files/lock.ts';
import { decode, encode } from '@brine/common/protocol/codec.ts';
import { Dict } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { minionMatches } from '../../engine/compile/top.ts';
import type { MineStore } from './mine-store.ts';

/** A masterless minion's mine: a file of its own entries, which no other minion can ask for. */
export function localMine(context: Context): MineStore {
  const path = join(context.config.cachedir, 'mine');

  function read(): Dict {
    const bytes = unlessMissing(() => readFileSync(path));
    const stored = bytes ? decode(bytes) : new Dict();
    if (stored instanceof Dict) return stored;
    throw new BrineError(`${path} is damaged; mine.flush starts it afresh`);
  }
  const replace = (make: () => Dict): Promise<unknown> =>
    withLock(`${path}.lock`, async () => writeAtomic(path, encode(make()), { mode: 0o600 }));

  return {
    async get({ target, type, names, grouped }) {
      const found = new Dict();
      const mine = (await minionMatches(context, target, type)) ? read() : new Dict();
      for (const name of names) {
        const value = mine.get(name);
        if (value === undefined) continue;
        if (grouped) found.set(name, new Dict([[context.id, value]]));
        else found.set(context.id, value);
      }
      return found;
    },
    store: (entries, clear) =>
      replace(() => {
        const mine = clear ? new Dict() : read();
        for (const { name, value } of entries) {
          const kept = value ? decode(value) : read().get(name);
          if (kept !== undefined) mine.set(name, kept);
        }
        return mine;
      }),
    delete: (name) => replace(() => new Dict([...read()].filter(([key]) => key !== name))),
  };
}
