import type * as z from 'zod';
import { bindArguments } from '@brine/common/registry/bind-arguments.ts';
import { Dict } from '@brine/common/values/value.ts';
import type { Host } from './host.ts';

/** A setting that must fit `schema`. Undefined if it is unset or empty. */
export async function readSetting<T>(
  host: Host,
  key: string,
  schema: z.ZodType<T>,
): Promise<T | undefined> {
  const value = await host.setting(key, '');
  if (value === '') return undefined;
  return bindArguments({ [key]: schema.optional() }, [value], new Dict()).values[key];
}
