import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { anyValue, scalarText } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import { defineState, failed, unchanged } from '../define/define-state.ts';
import {
  applySettings,
  settingOptions,
  settingsFor,
  variableValue,
} from '../functions/environ/settings.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Environment variables for the commands that later states run.',
  example: `
proxy:
  environ.setenv:
    - name: https_proxy
    - value: http://proxy.example.com:3128`,
};

export const setenv = defineState({
  summary:
    'Set environment variables for the rest of the state run. A dry run sets nothing, and has the result True.',
  args: {
    name: scalarText.describe('The name of the variable. It is ignored if `value` is a mapping.'),
    value: takes(
      'text, False or mapping',
      anyValue.describe(
        "The variable's value, or a mapping of several variables to their values. Quote a number. False stands for empty text.",
      ),
    ),
    ...settingOptions,
  },
  plan({ name, value, ...options }, context) {
    if (!(value instanceof Dict) && !variableValue.safeParse(value).success) {
      return failed('Environ value must be string, dict or False');
    }
    const wanted = value instanceof Dict ? value : new Dict([[name, value]]);
    const settings = settingsFor(context, wanted, options);
    const current = context.environment;
    const differing = [...settings].filter(([key, text]) => (current[key] ?? null) !== text);
    if (differing.length === 0) {
      const would = 'Environ values are already set with the correct values';
      return unchanged('Environ values were already set with the correct values', would);
    }
    return {
      kind: 'change',
      changes: new Dict(differing),
      would: 'Environ values will be changed',
      did: 'Environ values were set',
      // This changes nothing on the host, so as in Salt a dry run gives True and not None.
      predict: () => ({ result: true }),
      async apply() {
        await applySettings(context, settings, options);
        return { changes: new Dict(settings) };
      },
    };
  },
});
