import { readFileSync } from 'node:fs';
import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { toValue } from '@brine/common/values/convert.ts';
import { anyValue, fields } from '@brine/common/values/schemas.ts';
import { dict, Dict, type Value } from '@brine/common/values/value.ts';
import type { PythonProcess } from '../../define/extensions.ts';
import type { GrainsHost } from '../../grains/module-layers.ts';
import type { Extension } from '../../sync/installed.ts';

/** What one piece of Python work sees, and how its questions are answered. */
export interface Frame {
  readonly python: PythonProcess;
  readonly host: GrainsHost;
  readonly saltenv?: string;
  readonly test?: boolean;
  /** Python is kept from changing the host. */
  readonly readOnly?: boolean;
  /** Mappings beside `opts` and `grains`, fetched when Python first reads them. */
  readonly mappings?: Readonly<Record<string, () => Promise<Dict>>>;
  readonly callbacks?: Readonly<Record<string, (args: Value[]) => Promise<Value>>>;
  /** Told of each error that a callback throws into Python. */
  readonly onFault?: (error: unknown) => void;
}

/** `process.umask()` clears the mask for a moment, while other threads may be creating files. */
function currentUmask(): number {
  const [, mask = '077'] =
    /^Umask:\s*(\d+)/m.exec(readFileSync('/proc/self/status', 'latin1')) ?? [];
  return Number.parseInt(mask, 8);
}

export function request(frame: Frame, operation: string, ...args: Value[]): Promise<Value> {
  const { python, host, saltenv = 'base', test = host.config.test } = frame;
  const mappings = new Map(Object.entries(frame.mappings ?? {}))
    .set('opts', async () => new Dict(host.opts).set('test', test).set('grains', null))
    .set('grains', () => host.grains.current());
  const settings = dict({
    saltenv,
    environment: toValue({ ...host.environment }),
    umask: currentUmask(),
    read_only: frame.readOnly ?? false,
    grains_watched: host.grains.watched ?? false,
  });
  return python.request(operation, [settings, ...args], async (asked, given) => {
    const name = asked === 'mapping' ? z.string().parse(given[0]) : asked;
    const fetch = asked === 'mapping' && mappings.get(name);
    if (fetch) return python.ifChanged(name, await fetch());
    if (asked === 'grain') {
      const grain = (await host.grains.current()).get(given[0] ?? null);
      return grain === undefined ? [] : [grain];
    }
    const answer = frame.callbacks?.[asked];
    if (!answer) throw new BrineError(`__${name}__ is not available in this kind of module`);
    try {
      return await answer(given);
    } catch (error) {
      frame.onFault?.(error);
      throw error;
    }
  });
}

const parameter = fields(
  z.object({
    name: z.string(),
    kind: z.enum(['required', 'optional', 'rest', 'keywords']),
    /** Only a default that is text, a number or a boolean. */
    default: anyValue.optional(),
  }),
);

const described = fields(
  z.object({
    name: z.string(),
    doc: z.string(),
    line: z.int().optional(),
    parameters: z.array(parameter),
  }),
);
export type PythonFunction = z.output<typeof described>;

const loaded = z.union([
  fields(z.object({ module: z.string(), functions: z.array(described) })),
  fields(z.object({ reason: z.string() })),
  z.null(),
]);

/** Imports a file and runs its `__virtual__`. Gives null from within that same import. */
export async function loadModule(frame: Frame, file: Extension): Promise<z.output<typeof loaded>> {
  const found = loaded.parse(await request(frame, 'load', file.path));
  if (found && 'reason' in found) return { reason: `${file.label}: ${found.reason}` };
  return found;
}
