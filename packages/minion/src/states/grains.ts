import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { equals } from '@brine/common/values/compare.ts';
import { deepCopy } from '@brine/common/values/copy.ts';
import { str } from '@brine/common/values/repr.ts';
import { anyValue, scalarText } from '@brine/common/values/schemas.ts';
import { traverse } from '@brine/common/values/traverse.ts';
import { dict, truthy, type Dict, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';
import {
  change,
  defineState,
  failed,
  unchanged,
  type Plan,
  type StateTraits,
} from '../define/define-state.ts';
import type { Edit } from '../define/grains.ts';
import { asList, includes, Misfit, revising, setting, type Path } from '../grains/edits.ts';
import { checkEdit, writeGrains } from '../grains/write.ts';
import { off } from '../host/parameters.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    "Grains, the facts that a minion reports about itself. These states write them to the minion's grains file.",
  example: `
roles:
  grains.list_present:
    - value: [web, cache]

rack:row:
  grains.present:
    - value: 4`,
  guide: 'grains.md#changing',
  differences: [
    "A state fails, changes nothing and says why, if the minion's config or `grains_blacklist` would hide its write, or if it removes a grain that does not come from the grains file. Salt reports success.",
  ],
};

export const traits: StateTraits = { setsGrains: true, feedsTemplates: true };

const delimiter = scalarText.default(':').describe('The text that separates the levels of `name`.');
const name = scalarText.describe(
  'The name of the grain. `rack:row` means the key `row` inside the grain `rack`.',
);
const addedValue = anyValue.describe('The item that the list must have, or a list of such items.');

const ADDS_ONLY_MISSING =
  'Of a list of values, only the missing ones are added. Salt may add an item twice, or in every run.';

interface Grain extends Path {
  /** Undefined when the grain is not set. */
  readonly old: Value | undefined;
}

async function find(args: { name: string; delimiter: string }, context: Context): Promise<Grain> {
  const key = args.name.replaceAll(args.delimiter, ':');
  const old = traverse(await context.grains.current(), key);
  return { key, delimiter: ':', old: old === undefined ? old : deepCopy(old) };
}

interface Write {
  readonly edit: Edit;
  readonly destructive?: boolean;
  readonly changes: Dict;
  readonly would: string;
  readonly did: string;
  /** Builds a real run's changes from the top-level grains written. The default is `changes`. */
  readonly made?: (written: Dict) => Dict;
}

async function planWrite(context: Context, write: Write): Promise<Plan> {
  const { edit, destructive, changes, would, did, made } = write;
  // An earlier state may still change the grain's type, so only the real run reports that.
  await checkEdit(context, edit, destructive).catch((error: unknown) => {
    if (!(error instanceof Misfit)) throw error;
  });
  return change(changes, { would, did }, async () => {
    const written = await writeGrains(context, edit, destructive);
    // The file held the value already, but the grains had not been collected since.
    if (written.size === 0) await context.grains.refresh();
    return { changes: made?.(written) ?? changes };
  });
}

const notAList = (key: string): Plan => failed(`Grain ${key} is not a valid list`);

const lacking = (list: Value[], value: Value): Value[] =>
  includes(list, value) ? [] : asList(value).filter((item) => !includes(list, item));

const adding = (grain: Grain, value: Value): Edit =>
  revising(grain, (list) => [...list, ...lacking(list, value)], true);

export const exists = defineState({
  summary: 'Fail unless a grain is set. It changes nothing.',
  args: { name, delimiter },
  async plan(args, context) {
    const { old } = await find(args, context);
    return old === undefined ? failed('Grain does not exist') : unchanged('Grain exists');
  },
});

export const present = defineState({
  summary: 'Keep a grain at a value.',
  args: {
    name,
    value: anyValue.describe('The value that the grain must have.'),
    delimiter,
    force: off.describe('Allow replacing a list or mapping, or replacing a plain value with one.'),
  },
  async plan(args, context) {
    const { value, force } = args;
    const grain = await find(args, context);
    const { key, old } = grain;
    const isNew = old === undefined;
    if (!isNew && equals(old, value)) return unchanged('Grain is already set');
    return planWrite(context, {
      edit: setting(grain, value, { force }),
      changes: dict(isNew ? { new: key } : { changed: dict({ [key]: value }) }),
      would: `Grain ${key} is set to be ${isNew ? 'added' : 'changed'}`,
      did: `Set grain ${key} to ${str(value)}`,
      made: (written) => written,
    });
  },
});

export const absent = defineState({
  summary: 'Clear a grain that is set, by giving it the value None or by removing it.',
  args: {
    name,
    destructive: off.describe('Remove the grain instead of setting it to None.'),
    delimiter,
    force: off.describe('Allow this even if the grain holds a list or a mapping.'),
  },
  differences: [
    'For a grain that is already None, a dry run reports no change. Salt predicts one.',
  ],
  async plan(args, context) {
    const { destructive } = args;
    const grain = await find(args, context);
    const { key, old } = grain;
    if (old === undefined) return unchanged(`Grain ${key} does not exist`);
    if (old === null && !destructive) return unchanged('Grain is already set');
    const outcome = destructive
      ? {
          changes: dict({ deleted: key }),
          would: `Grain ${key} is set to be deleted`,
          did: `Grain ${key} was deleted`,
        }
      : {
          changes: dict({ grain: key, value: null }),
          would: `Value for grain ${key} is set to be deleted (None)`,
          did: `Value for grain ${key} was set to None`,
        };
    return planWrite(context, { edit: setting(grain, null, args), destructive, ...outcome });
  },
});

export const list_present = defineState({
  summary: 'Keep some items in a grain that is a list. The grain is created if it is not set.',
  args: { name, value: addedValue, delimiter },
  differences: [ADDS_ONLY_MISSING],
  async plan(args, context) {
    const { value } = args;
    const grain = await find(args, context);
    const { key } = grain;
    const list = grain.old ?? [];
    if (!Array.isArray(list)) return notAList(key);
    if (lacking(list, value).length === 0 && list === grain.old) {
      return unchanged(`Value ${str(value)} is already in grain ${key}`);
    }
    return planWrite(context, {
      edit: adding(grain, value),
      changes: dict({ new: grain.old === undefined ? '' : grain.old }),
      would:
        list.length > 0
          ? `Value ${str(value)} is set to be appended to grain ${key}`
          : `Grain ${key} is set to be added`,
      did: `Append value ${str(value)} to grain ${key}`,
      made: (written) => dict({ new: written }),
    });
  },
});

export const list_absent = defineState({
  summary: 'Keep some items out of a grain that is a list.',
  args: {
    name,
    value: anyValue.describe('The item that the list must not have, or a list of such items.'),
    delimiter,
  },
  async plan(args, context) {
    const grain = await find(args, context);
    const { key, old = null } = grain;
    if (!truthy(old)) return unchanged(`Grain ${key} does not exist`);
    if (!Array.isArray(old)) return notAList(key);
    const values = asList(args.value);
    const comment = (fate: string): string =>
      values
        .map(
          (value) =>
            `Value ${str(value)} ${includes(old, value) ? fate : `is absent from grain ${key}`}`,
        )
        .join('\n');
    const deleted = values.filter((value) => includes(old, value));
    if (deleted.length === 0) return unchanged(comment(''));
    return planWrite(context, {
      edit: revising(grain, (list) => list.filter((item) => !includes(values, item))),
      changes: dict({ deleted }),
      would: comment(`in grain ${key} is set to be deleted`),
      did: comment(`was deleted from grain ${key}`),
    });
  },
});

export const append = defineState({
  summary:
    'Keep some items in a grain that is a list. Unlike `grains.list_present`, it fails if the grain is not set.',
  args: {
    name,
    value: addedValue,
    convert: off.describe('If the grain is not a list, make its value the first item of one.'),
    delimiter,
  },
  differences: [ADDS_ONLY_MISSING],
  async plan(args, context) {
    const { value } = args;
    const grain = await find(args, context);
    const { key, old } = grain;
    if (old === undefined) return failed(`Grain ${key} does not exist`);
    if (!Array.isArray(old) && !args.convert) return notAList(key);
    if (Array.isArray(old) && lacking(old, value).length === 0) {
      return unchanged(`Value ${str(value)} is already in the list for grain ${key}`);
    }
    return planWrite(context, {
      edit: adding(grain, value),
      changes: dict({ added: value }),
      would: Array.isArray(old)
        ? `Value ${str(value)} in grain ${key} is set to be added`
        : `Grain ${key} is set to be converted to list and value ${str(value)} will be added`,
      did: `Value ${str(value)} was added to grain ${key}`,
    });
  },
});
