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

export const traits: StateTraits = { setsGrains: true, feedsTemplates: true };

const delimiter = scalarText.default(':');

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
  summary: 'Fail unless a grain is set.',
  args: { name: scalarText, delimiter },
  async plan(args, context) {
    const { old } = await find(args, context);
    return old === undefined ? failed('Grain does not exist') : unchanged('Grain exists');
  },
});

export const present = defineState({
  summary: 'Keep a grain at a value. Replacing a list or mapping needs `force`.',
  args: { name: scalarText, value: anyValue, delimiter, force: off },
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
  summary: 'Keep a grain at None, or with `destructive` keep it unset.',
  args: { name: scalarText, destructive: off, delimiter, force: off },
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
  summary: 'Keep a value, or each of a list, in a list grain. The grain is made if need be.',
  args: { name: scalarText, value: anyValue, delimiter },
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
  summary: 'Keep a value, or each of a list, out of a list grain.',
  args: { name: scalarText, value: anyValue, delimiter },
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
  summary: 'Keep a value in a list grain that exists. `convert` makes a lone value a list.',
  args: { name: scalarText, value: anyValue, convert: off, delimiter },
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
