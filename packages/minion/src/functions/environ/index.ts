import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { anyValue, mapping, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { defineFunction, type FunctionTraits } from '../../define/define-function.ts';
import { applySettings, settingOptions, settingsFor, variableValue } from './settings.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    'Read and set the environment variables of a job, which the commands that it runs inherit.',
  example: `
brine '*' environ.get PATH
brine '*' environ.setenv '{TZ: UTC}' update_minion=True`,
};

export const traits: FunctionTraits = { changesMinion: true };

const fallback = anyValue
  .default('')
  .describe('The value to return for a variable that is not set.');

function read(context: Context, name: string, otherwise: Value): Value {
  const environment = context.environment;
  return Object.hasOwn(environment, name) ? (environment[name] ?? otherwise) : otherwise;
}

export const get = defineFunction({
  summary: 'Return the value of an environment variable.',
  args: {
    key: scalarText.describe('The name of the variable, such as `PATH`.'),
    default: fallback,
  },
  effect: 'reads-host',
  run: (args, context) => read(context, args.key, args.default),
});

export const has_value = defineFunction({
  summary: 'Return whether an environment variable is set.',
  args: {
    key: scalarText.describe('The name of the variable, such as `LANG`.'),
    value: scalarText
      .optional()
      .describe('Return True only if the variable has exactly this value.'),
  },
  effect: 'reads-host',
  run({ key, value }, context) {
    const current = read(context, key, null);
    return current !== null && (value === undefined || current === value);
  },
});

export const item = defineFunction({
  summary: 'Return some environment variables, as a mapping by name.',
  args: {
    keys: oneOrMany(scalarText).describe('The names of the variables, such as `[HOME, PATH]`.'),
    default: fallback,
  },
  effect: 'reads-host',
  run: (args, context) => new Dict(args.keys.map((key) => [key, read(context, key, args.default)])),
});

export const items = defineFunction({
  summary: 'Return all environment variables, as a mapping by name.',
  args: {},
  effect: 'reads-host',
  run: (_, context) => dict(context.environment),
});

export const setenv = defineFunction({
  summary: 'Set environment variables for the rest of this job, and return what was set.',
  args: {
    environ: mapping.describe(
      'The new values by name, such as `{TZ: UTC}`. Each is text or False, so quote a number.',
    ),
    ...settingOptions,
  },
  effect: 'changes-host',
  async run({ environ, ...options }, context) {
    const settings = settingsFor(context, environ, options);
    await applySettings(context, settings, options);
    return new Dict(settings);
  },
});

export const setval = defineFunction({
  summary: 'Set one environment variable for the rest of this job, and return its new value.',
  args: {
    key: scalarText.describe('The name of the variable to set.'),
    val: variableValue.describe('The new value. Quote a number. False stands for empty text.'),
    false_unsets: settingOptions.false_unsets,
    permanent: settingOptions.permanent,
  },
  effect: 'changes-host',
  async run({ key, val, ...options }, context) {
    const settings = settingsFor(context, new Dict([[key, val]]), options);
    await applySettings(context, settings, options);
    return settings.get(key) ?? null;
  },
});
