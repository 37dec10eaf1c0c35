import { noEffect } from '@brine/common/registry/bind-arguments.ts';
import { equals } from '@brine/common/values/compare.ts';
import { str } from '@brine/common/values/repr.ts';
import { anyValue, mapping, scalarText } from '@brine/common/values/schemas.ts';
import { dict, Dict, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { defineFunction } from '../../define/define-function.ts';
import type { Edit } from '../../define/grains.ts';
import {
  asList,
  includes,
  Misfit,
  revising,
  setting,
  type Path,
  type SetOptions,
} from '../../grains/edits.ts';
import { HiddenWrite, writeGrains } from '../../grains/write.ts';
import { off } from '../../host/parameters.ts';

const delimiter = scalarText.default(':');

export const setvals = defineFunction({
  summary: 'Write several grains to the grains file. With `destructive`, None removes one.',
  args: { grains: mapping, destructive: off, refresh_pillar: noEffect },
  effect: 'changes-host',
  run: (args, context) => writeGrains(context, () => args.grains, args.destructive),
});

export const setval = defineFunction({
  summary: 'Write one top-level grain to the grains file.',
  args: { key: anyValue, val: anyValue, destructive: off, refresh_pillar: noEffect },
  effect: 'changes-host',
  run: ({ key, val, destructive }, context) =>
    writeGrains(context, () => new Dict([[key, val]]), destructive),
});

async function report(context: Context, path: Path, value: Value, how: SetOptions): Promise<Dict> {
  try {
    const changes = await writeGrains(context, setting(path, value, how), how.destructive);
    return dict({ comment: changes.size > 0 ? '' : 'Grain is already set', changes, result: true });
  } catch (error) {
    if (!(error instanceof Misfit || error instanceof HiddenWrite)) throw error;
    return dict({ comment: error.message, changes: new Dict(), result: false });
  }
}

export const set = defineFunction({
  summary: 'Set a grain at a path such as `a:b`. Replacing a list or mapping needs `force`.',
  args: { key: scalarText, val: anyValue.default(''), force: off, destructive: off, delimiter },
  effect: 'changes-host',
  run: (args, context) => report(context, args, args.val, args),
});

export const delval = defineFunction({
  summary: 'Set a grain to None, or with `destructive` remove it.',
  args: { key: scalarText, destructive: off, force: off },
  effect: 'changes-host',
  run: ({ key, ...how }, context) => report(context, { key, delimiter: ':' }, null, how),
});

export const delkey = defineFunction({
  summary: 'Remove a grain from the grains file. A list or mapping needs `force`.',
  args: { key: scalarText, force: off },
  effect: 'changes-host',
  run: ({ key, force }, context) =>
    report(context, { key, delimiter: ':' }, null, { force, destructive: true }),
});

async function writtenOrWhyNot(context: Context, edit: Edit): Promise<Value> {
  try {
    return await writeGrains(context, edit);
  } catch (error) {
    if (error instanceof Misfit) return error.message;
    throw error;
  }
}

export const append = defineFunction({
  summary: 'Add a value, or each of a list, to a list grain. `convert` makes a lone value a list.',
  args: { key: scalarText, val: anyValue, convert: off, delimiter },
  effect: 'changes-host',
  run(args, context) {
    const { key, val } = args;
    const extend = (list: Value[]): Value[] => {
      if (!includes(list, val)) return [...list, ...asList(val)];
      throw new Misfit(`The val ${str(val)} was already in the list ${key}`);
    };
    return writtenOrWhyNot(context, revising(args, extend, args.convert));
  },
});

export const remove = defineFunction({
  summary: 'Take a value out of a list grain.',
  args: { key: scalarText, val: anyValue, delimiter },
  effect: 'changes-host',
  run(args, context) {
    const { key, val } = args;
    const shorten = (list: Value[]): Value[] => {
      const at = list.findIndex((item) => equals(item, val));
      if (at !== -1) return list.filter((_, i) => i !== at);
      throw new Misfit(`The val ${str(val)} was not in the list ${key}`);
    };
    return writtenOrWhyNot(context, revising(args, shorten));
  },
});
