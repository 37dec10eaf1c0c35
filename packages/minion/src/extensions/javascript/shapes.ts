// What a module hands to Brine. JavaScript checks none of brine.d.ts, so these do.
import * as z from 'zod';
import { toValue } from '@brine/common/values/convert.ts';
import { mapping } from '@brine/common/values/schemas.ts';

const callable = z.custom<(...args: unknown[]) => unknown>(
  (value) => typeof value === 'function',
  'expected a function',
);

const args = z.record(
  z.string(),
  z.custom<z.ZodType>((value) => value instanceof z.ZodType, "expected a type from brine's z"),
);

export const plainMapping = z.preprocess(toValue, mapping);

export const functionSpec = z.strictObject({
  kind: z.literal('function'),
  summary: z.string(),
  args,
  effect: z.enum(['pure', 'reads-host', 'changes-host']),
  run: callable,
});

export const stateSpec = z.strictObject({
  kind: z.literal('state'),
  summary: z.string(),
  args,
  plan: callable,
  onWatch: callable.optional(),
});

export const grainsSpec = z.strictObject({ kind: z.literal('grains'), collect: callable });

export const pillarSpec = z.strictObject({ kind: z.literal('pillar'), args, fetch: callable });

export const beaconSpec = z.strictObject({
  kind: z.literal('beacon'),
  args,
  poll: callable,
  close: callable.optional(),
});

export const returnerSpec = z.strictObject({
  kind: z.literal('returner'),
  returner: callable.optional(),
  eventReturn: callable.optional(),
});

export const topSpec = z.strictObject({ kind: z.literal('top'), assign: callable });

export const plan = z.discriminatedUnion(
  'kind',
  [
    z.object({
      kind: z.literal('settled'),
      result: z.boolean(),
      changes: mapping,
      comment: z.string(),
    }),
    z.object({
      kind: z.literal('change'),
      changes: plainMapping,
      would: z.string(),
      did: z.string(),
      apply: callable,
    }),
  ],
  'expected the result of unchanged, failed or change',
);

export const applied = z
  .strictObject({ result: z.boolean(), changes: plainMapping, comment: z.string() })
  .partial()
  .optional();

/** Whether an export came from one of the `define…` functions. */
export const isDefinition = (exported: unknown): boolean =>
  z
    .object({
      kind: z.enum(['function', 'state', 'grains', 'pillar', 'beacon', 'returner', 'top']),
    })
    .safeParse(exported).success;
