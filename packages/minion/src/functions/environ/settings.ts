import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { noEffect, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import { repr } from '@brine/common/values/repr.ts';
import { flag } from '@brine/common/values/schemas.ts';
import type { Dict } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { isVariableName } from '../../host/command-options.ts';

/** New values by name. Null unsets. */
export type Settings = Map<string, string | null>;

export const settingOptions = {
  false_unsets: flag
    .default(false)
    .describe('Unset a variable whose value is False, instead of setting it to empty text.'),
  clear_all: flag
    .default(false)
    .describe('Also set every other variable to empty text, or with `false_unsets` unset it.'),
  update_minion: flag
    .default(false)
    .describe(
      'Also make the change in the running minion daemon, so that later jobs see it until the daemon restarts.',
    ),
  permanent: noEffect,
};
type SettingOptions = Partial<Arguments<typeof settingOptions>>;

export const variableValue = z.union([z.string(), z.literal(false)], 'expected text or False');

/** What to set for `wanted`, where False stands for empty, or with `false_unsets` for unset. */
export function settingsFor(context: Context, wanted: Dict, options: SettingOptions): Settings {
  const blank = options.false_unsets ? null : '';
  const cleared = options.clear_all ? Object.keys(context.environment) : [];
  const settings: Settings = new Map(cleared.map((name) => [name, blank]));
  for (const [name, value] of wanted) {
    if (typeof name !== 'string' || !isVariableName(name)) {
      throw new BrineError(`${repr(name)} cannot be the name of a variable`);
    }
    if (value !== false && typeof value !== 'string') {
      throw new BrineError(`the value of ${name} must be text or False; put it in quotes`);
    }
    settings.set(name, value === false ? blank : value);
  }
  return settings;
}

export async function applySettings(
  context: Context,
  settings: Settings,
  options: SettingOptions,
): Promise<void> {
  const environment = context.environment;
  for (const [name, value] of settings) {
    if (value === null) delete environment[name];
    else environment[name] = value;
  }
  if (!options.update_minion) return;
  const { askDaemon } = await import('../../client/daemon-service.ts');
  await askDaemon(context.config, 'setEnvironment', settings);
}
