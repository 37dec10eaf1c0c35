import { anyValue, scalarText } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import { defineState, failed, unchanged } from '../define/define-state.ts';
import {
  applySettings,
  settingOptions,
  settingsFor,
  variableValue,
} from '../functions/environ/settings.ts';

export const setenv = defineState({
  summary: 'Set environment variables for the rest of the run. `value` may be a mapping of them.',
  args: { name: scalarText, value: anyValue, ...settingOptions },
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
