import { anyValue, mapping, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { defineFunction, type FunctionTraits } from '../../define/define-function.ts';
import { applySettings, settingOptions, settingsFor, variableValue } from './settings.ts';

export const traits: FunctionTraits = { changesMinion: true };

const fallback = anyValue.default('');

function read(context: Context, name: string, otherwise: Value): Value {
  const environment = context.environment;
  return Object.hasOwn(environment, name) ? (environment[name] ?? otherwise) : otherwise;
}

export const get = defineFunction({
  summary: 'The value of an environment variable.',
  args: { key: scalarText, default: fallback },
  effect: 'reads-host',
  run: (args, context) => read(context, args.key, args.default),
});

export const has_value = defineFunction({
  summary: 'Whether an environment variable is set, and to `value` if that is given.',
  args: { key: scalarText, value: scalarText.optional() },
  effect: 'reads-host',
  run({ key, value }, context) {
    const current = read(context, key, null);
    return current !== null && (value === undefined || current === value);
  },
});

export const item = defineFunction({
  summary: 'Some environment variables, by name.',
  args: { keys: oneOrMany(scalarText), default: fallback },
  effect: 'reads-host',
  run: (args, context) => new Dict(args.keys.map((key) => [key, read(context, key, args.default)])),
});

export const items = defineFunction({
  summary: 'All environment variables.',
  args: {},
  effect: 'reads-host',
  run: (_, context) => dict(context.environment),
});

export const setenv = defineFunction({
  summary: 'Set environment variables for this job, or with `update_minion` for later ones too.',
  args: { environ: mapping, ...settingOptions },
  effect: 'changes-host',
  async run({ environ, ...options }, context) {
    const settings = settingsFor(context, environ, options);
    await applySettings(context, settings, options);
    return new Dict(settings);
  },
});

export const setval = defineFunction({
  summary: 'Set one environment variable for this job.',
  args: {
    key: scalarText,
    val: variableValue,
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
