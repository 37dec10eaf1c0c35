import { unsupported } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { defineFunction } from '../define/define-function.ts';
import {
  generateLocale,
  installedLocales,
  isInstalled,
  localeEntry,
  localeName,
  setSystemLocale,
  systemLocales,
} from '../host/locale.ts';
import { action } from './succeeded.ts';

export const moduleDoc: ModuleDoc = {
  summary: "List and generate locales, and read or set the host's default one.",
  example: `
brine '*' locale.get_locale
brine '*' locale.gen_locale en_GB.UTF-8`,
  guide: 'system.md#time-zone-and-locale',
};

export const list_avail = defineFunction({
  summary: 'The locales that the host has.',
  args: {},
  effect: 'reads-host',
  run: (_, context) => installedLocales(context),
});

export const avail = defineFunction({
  summary: 'Whether the host has a locale.',
  args: { locale: localeEntry },
  effect: 'reads-host',
  run: ({ locale }, context) => isInstalled(context, locale),
});

export const gen_locale = action(
  'Generate a locale. Returns False if that fails, and logs why.',
  { locale: localeEntry, verbose: unsupported },
  ({ locale }, context) => generateLocale(context, locale),
);

export const get_locale = defineFunction({
  summary: "The host's default locale, `LANG`; empty if it has none.",
  args: {},
  effect: 'reads-host',
  run: async (_, context) => (await systemLocales(context)).findLast(Boolean) ?? '',
});

export const set_locale = action(
  "Set the host's default locale. Returns False if that fails, and logs why.",
  { locale: localeName },
  ({ locale }, context) => setSystemLocale(context, locale),
);
