import { restArguments } from '@brine/common/registry/bind-arguments.ts';
import { describeAll, namesLike, type Documented } from '@brine/common/registry/describe.ts';
import { moduleOf } from '@brine/common/registry/registry.ts';
import { str } from '@brine/common/values/repr.ts';
import type { Value } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';
import { defineFunction, type FunctionDefinition } from '../define/define-function.ts';

const functions = (context: Context): Documented => context.functions;
const states = (context: Context): Documented => context.states;

const names = async (registry: Documented, wanted: string[]): Promise<string[]> =>
  namesLike((await registry.all()).keys(), wanted);
const modules = async (registry: Documented, wanted: string[]): Promise<Value> =>
  namesLike(new Set((await names(registry, [])).map(moduleOf)), wanted);

const query = (
  summary: string,
  source: (context: Context) => Documented,
  show: (registry: Documented, wanted: string[]) => Promise<Value>,
): FunctionDefinition =>
  defineFunction({
    summary: `${summary}: all, or those named by module, name or glob.`,
    args: { names: restArguments },
    effect: 'pure',
    // This loads every module, which would stay in the daemon's memory.
    heavy: true,
    run: (args, context) => show(source(context), args.names.map(str)),
  });

export const doc = query('Describe functions', functions, describeAll);
export const list_functions = query('List functions', functions, names);
export const list_modules = query('List modules of functions', functions, modules);
export const state_doc = query('Describe states', states, describeAll);
export const list_state_functions = query('List states', states, names);
export const list_state_modules = query('List modules of states', states, modules);
