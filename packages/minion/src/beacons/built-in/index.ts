import type * as z from 'zod';
import { fields, parseAs } from '@brine/common/values/schemas.ts';
import type { Dict } from '@brine/common/values/value.ts';
import {
  BEACON_OPTIONS,
  type BuiltInBeacon,
  type OptionsOf,
} from '../../define/beacons/options.ts';
import type { Context } from '../../define/context.ts';
import type { OpenSource, Source, Trouble } from '../source.ts';

const MODULES: { [Name in BuiltInBeacon]: () => Promise<{ open: OpenSource<Name> }> } = {
  cert_info: () => import('./cert-info.ts'),
  diskusage: () => import('./diskusage.ts'),
  inotify: () => import('./inotify.ts'),
  journald: () => import('./journald.ts'),
  load: () => import('./load.ts'),
  memusage: () => import('./memusage.ts'),
  pkg: () => import('./pkg.ts'),
  ps: () => import('./ps.ts'),
  service: () => import('./service.ts'),
  status: () => import('./status.ts'),
};

const SCHEMAS: { [Name in BuiltInBeacon]: z.ZodType<OptionsOf<Name>> } = BEACON_OPTIONS;

export async function openBuiltIn<Name extends BuiltInBeacon>(
  module: Name,
  options: Dict,
  context: Context,
  trouble: Trouble,
): Promise<Source> {
  const { open } = await MODULES[module]();
  return open(parseAs(module, fields(SCHEMAS[module]), options), context, trouble);
}
