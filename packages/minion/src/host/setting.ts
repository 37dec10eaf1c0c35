import type * as z from 'zod';
import { bindArguments } from '@brine/common/registry/bind-arguments.ts';
import { Dict } from '@brine/common/values/value.ts';
import { invoke } from '../define/call.ts';
import type { Context } from '../define/context.ts';

/** A module's setting, such as `postgres.port`, from the config, else the grains, else pillar. */
export async function readSetting<T>(
  context: Context,
  key: string,
  schema: z.ZodType<T>,
): Promise<T | undefined> {
  const { value } = await invoke(context, 'config.option', [key]);
  if (value === '') return undefined;
  return bindArguments({ [key]: schema.optional() }, [value], new Dict()).values[key];
}
