import * as zod from 'zod';
import { otherKeywords, restArguments } from '@brine/common/registry/bind-arguments.ts';
import { toPlain } from '@brine/common/values/convert.ts';
import { deepCopy } from '@brine/common/values/copy.ts';
import * as schemas from '@brine/common/values/schemas.ts';
import { Dict, Float } from '@brine/common/values/value.ts';
import { failed, unchanged } from '../define/define-state.ts';
import type * as Published from './brine.d.ts';

const z = {
  string: () => schemas.scalarText,
  number: () => schemas.numeric,
  int: () => schemas.whole,
  boolean: () => schemas.flag,
  enum: (choices: string[]) => zod.enum(choices),
  array: schemas.oneOrMany,
  object: (shape: zod.ZodRawShape) => schemas.fields(zod.strictObject(shape)),
  // Copies, so that a module cannot change a template's data, and meets nothing but data.
  dict: () => schemas.mapping.transform((value) => deepCopy(value)),
  any: () => schemas.anyValue.transform((value) => deepCopy(value)),
} satisfies Record<keyof typeof Published.z, unknown>;

/** A definition is only labelled here. It is checked when its module is loaded. */
const defining = (kind: Published.Definition['kind']) => (spec: object) => ({ ...spec, kind });

/** The module `brine`, whose types and promises are in brine.d.ts. */
export const API = {
  defineFunction: defining('function'),
  defineState: defining('state'),
  defineGrains: defining('grains'),
  definePillar: defining('pillar'),
  defineBeacon: defining('beacon'),
  defineReturner: defining('returner'),
  defineTop: defining('top'),
  unchanged,
  failed,
  change: (changes: object, comments: object, apply: unknown) => ({
    kind: 'change',
    changes,
    ...comments,
    apply,
  }),
  z,
  restArguments,
  otherKeywords,
  Dict,
  Float,
  toPlain,
} satisfies Record<keyof typeof Published, unknown>;
