import * as z from 'zod';
import type { Place } from '@brine/common/errors/source-error.ts';
import type { Registry } from '@brine/common/registry/registry.ts';
import { str } from '@brine/common/values/repr.ts';
import { list, mapping } from '@brine/common/values/schemas.ts';
import type { Value } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { readOnlyPrefix } from '../../host/read-only.ts';
import { WouldAct } from '../../host/would-act.ts';
import { callNested } from '../nested-call.ts';
import type { Frame } from './request.ts';

/** The file and name of each definition that is a Python function. */
export const pythonOrigins = new WeakMap<object, [path: string, name: string]>();

export const nestedCall = z.tuple([z.string(), list, mapping]);

/**
 * What `__salt__` or `__states__` has under a name: False, True, or the origin of a Python function.
 * Python calls that one itself, so that objects and exceptions pass between modules as in Salt.
 * With no name, all of the names.
 */
export async function lookUp(
  registry: Registry<{ kind: string }>,
  [name]: Value[],
): Promise<Value> {
  if (typeof name !== 'string') return [...(await registry.all()).keys()].sort();
  const definition = await registry.get(name);
  return definition ? (pythonOrigins.get(definition) ?? true) : false;
}

/** The frame of Python that has `__salt__` and `__pillar__`. */
export async function jobFrame(context: Context, from: Place): Promise<Frame> {
  const looking = context.readOnly ?? false;
  return {
    python: await context.extensions.python(),
    host: context,
    saltenv: context.saltenv,
    readOnly: looking,
    mappings: { pillar: () => context.pillar.current() },
    callbacks: {
      salt: (given) => lookUp(context.functions, given),
      would_act: ([reason]) => Promise.reject(new WouldAct(str(reason ?? null))),
      read_only_prefix: async (command) => readOnlyPrefix(command),
      async call_salt([ignoresDryRun, ...given]) {
        const [name, args, kwargs] = nestedCall.parse(given);
        const { probe, changesMinion = false } = await context.functions.traitsOf(name);
        if (ignoresDryRun === true && probe === 'asks')
          throw new WouldAct(
            `${name} may change something, and the state never reads __opts__['test']`,
          );
        const value = await callNested(context, { name, args, kwargs, from, looking });
        return [value, probe === 'scratch', changesMinion];
      },
    },
  };
}
