import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { change, defineState, unchanged } from '../define/define-state.ts';
import {
  generateLocale,
  isInstalled,
  localeEntry,
  localeName,
  setSystemLocale,
  systemLocales,
} from '../host/locale.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'The locales that a host has, and its default one.',
  example: `
en_GB.UTF-8:
  locale.present: []

default-locale:
  locale.system:
    - name: en_GB.UTF-8`,
  guide: 'system.md#time-zone-and-locale',
};

export const present = defineState({
  summary: 'Generate a locale, unless the host has it.',
  args: { name: localeEntry },
  async plan({ name }, context) {
    if (await isInstalled(context, name)) return unchanged(`Locale ${name} is already present`);
    const would = `Locale ${name} needs to be generated`;
    return change(new Dict(), { would, did: `Generated locale ${name}` }, async () => {
      await generateLocale(context, name);
      return { changes: dict({ locale: name }) };
    });
  },
});

export const system = defineState({
  summary:
    "Keep the host's default locale, `LANG`. Under systemd, a locale that is missing is generated before it is set.",
  args: { name: localeName },
  differences: [
    'Under systemd, the state edits the locale file and reloads systemd, so it needs no D-Bus. Salt calls `localectl`.',
  ],
  async plan({ name }, context) {
    if ((await systemLocales(context)).every((current) => current === name)) {
      return unchanged(`System locale ${name} already set`);
    }
    const would = `System locale ${name} needs to be set`;
    return change(new Dict(), { would, did: `Set system locale ${name}` }, async () => {
      await setSystemLocale(context, name);
      return { changes: dict({ locale: name }) };
    });
  },
});
