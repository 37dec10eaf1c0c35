import * as z from 'zod';
import { bindArguments, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import { fields, flag, numeric, scalarText, whole } from '@brine/common/values/schemas.ts';
import { Dict, truthy, type Value } from '@brine/common/values/value.ts';
import { splitArguments } from '../../define/split-arguments.ts';
import { commandOptions } from '../../host/command-options.ts';
import type { LowState } from '../compile/low.ts';

const seconds = numeric.pipe(z.number().min(0, 'expected 0 or more seconds'));

const retryFields = z.object({
  attempts: whole.default(2),
  until: flag.default(true),
  interval: seconds.default(30),
  splay: seconds.default(0),
});
export const RETRY_KEYS = Object.keys(retryFields.shape);
export type Retry = z.output<typeof retryFields>;

/** Whether a setting of `retry` has a value that it cannot take. Its default then applies. */
export const isBadRetrySetting = (key: Value, value: Value): boolean =>
  !fields(retryFields).safeParse(new Dict([[key, value]])).success;

/** `retry: True` asks for the defaults. Trees also write the mapping as a list of pairs. */
function retryMapping(value: Value | undefined): Dict | undefined {
  if (value === undefined || !(value instanceof Dict || truthy(value))) return undefined;
  const given = value instanceof Dict ? value : splitArguments(value).kwargs;
  return new Dict([...given].filter((setting) => !isBadRetrySetting(...setting)));
}

const OPTIONS = {
  failhard: flag.optional(),
  no_log: flag.default(false),
  parallel: flag.default(false),
  force_reload_modules: flag.default(false),
  reload_modules: flag.default(false),
  reload_grains: flag.default(false),
  reload_pillar: flag.default(false),
  retry: z.preprocess(retryMapping, fields(retryFields).optional()),
  saltenv: scalarText.optional(),
  umask: commandOptions.umask,
};

/** The arguments that say how the engine is to run a state. */
export type RunOptions = Arguments<typeof OPTIONS>;

const DEFAULTS = bindArguments(OPTIONS, [], new Dict()).values;
const KEYS = Object.keys(OPTIONS);

export function runOptionsOf({ args }: LowState): RunOptions {
  return KEYS.some((key) => args.has(key)) ? bindArguments(OPTIONS, [], args).values : DEFAULTS;
}

/** Whether a state runs beside those that follow. One with a `umask` cannot: that is the process's. */
export function runsInParallel({ args }: LowState): boolean {
  return (
    args.has('parallel') && !args.has('umask') && flag.safeParse(args.get('parallel')).data === true
  );
}
