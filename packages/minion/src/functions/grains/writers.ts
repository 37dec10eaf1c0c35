import { noEffect } from '@brine/common/registry/bind-arguments.ts';
import { equals } from '@brine/common/values/compare.ts';
import { str } from '@brine/common/values/repr.ts';
import { takes } from '@brine/common/values/schema-types.ts';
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

const delimiter = scalarText.default(':').describe('The text that separates the levels of `key`.');
const force = off.describe('Allow this even if the grain holds a list or a mapping.');

const PILLAR_FOLLOWS =
  'Pillar is always refreshed, and `refresh_pillar=False` only draws a warning. In Salt it leaves pillar as it was.';

export const setvals = defineFunction({
  summary: 'Write several top-level grains to the grains file, and return them.',
  args: {
    grains: mapping.describe(
      'The new values by name, such as `{role: web, rack: 12}`. Each replaces its grain whole.',
    ),
    destructive: off.describe(
      'Remove each grain whose new value is None, instead of storing None.',
    ),
    refresh_pillar: noEffect,
  },
  differences: [PILLAR_FOLLOWS],
  effect: 'changes-host',
  run: (args, context) => writeGrains(context, () => args.grains, args.destructive),
});

export const setval = defineFunction({
  summary: 'Write one top-level grain to the grains file, and return it as a mapping.',
  args: {
    key: takes(
      'text',
      anyValue.describe(
        'The name of the grain. A colon is part of the name here; use `grains.set` for a nested grain.',
      ),
    ),
    val: anyValue.describe('The new value, which replaces the grain whole.'),
    destructive: off.describe('Remove the grain if `val` is None, instead of storing None.'),
    refresh_pillar: noEffect,
  },
  differences: [PILLAR_FOLLOWS],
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
  summary:
    'Write a grain, which may be nested, to the grains file. It returns a mapping with `result`, `comment` and `changes`.',
  args: {
    key: scalarText.describe(
      'The grain to set. `rack:row` means the key `row` inside `rack`, and missing levels are created.',
    ),
    val: anyValue.default('').describe('The value that the grain gets.'),
    force: off.describe('Allow replacing a list or mapping, or replacing a plain value with one.'),
    destructive: off.describe('Remove the key if `val` is None, instead of storing None.'),
    delimiter,
  },
  differences: [
    'A number in `key`, as in `ports:80`, selects an existing numeric key or list index. Salt adds a key of text.',
  ],
  effect: 'changes-host',
  run: (args, context) => report(context, args, args.val, args),
});

export const delval = defineFunction({
  summary:
    'Set a grain to None in the grains file. It returns a mapping with `result`, `comment` and `changes`.',
  args: {
    key: scalarText.describe('The grain to clear, such as `rack` or `rack:row`.'),
    destructive: off.describe('Remove the grain instead, as `grains.delkey` does.'),
    force,
  },
  effect: 'changes-host',
  run: ({ key, ...how }, context) => report(context, { key, delimiter: ':' }, null, how),
});

export const delkey = defineFunction({
  summary:
    'Remove a grain from the grains file. It returns a mapping with `result`, `comment` and `changes`.',
  args: { key: scalarText.describe('The grain to remove, such as `rack` or `rack:row`.'), force },
  effect: 'changes-host',
  run: ({ key, ...how }, context) =>
    report(context, { key, delimiter: ':' }, null, { ...how, destructive: true }),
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
  summary:
    'Add a value to a grain that is a list, and return the grain. If the value is already there or the grain is not a list, it returns a message instead.',
  args: {
    key: scalarText.describe(
      'The grain to add to, such as `roles`. It is created if it is not set.',
    ),
    val: anyValue.describe('The value to add. Of a list, each item is added.'),
    convert: off.describe('If the grain is not a list, make its value the first item of one.'),
    delimiter,
  },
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
  summary:
    'Remove a value from a grain that is a list, and return the grain. If the value is not there or the grain is not a list, it returns a message instead.',
  args: {
    key: scalarText.describe('The grain to remove it from, such as `roles`.'),
    val: anyValue.describe('The value to remove. If it occurs twice, only the first goes.'),
    delimiter,
  },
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
