import { restArguments } from '@brine/common/registry/bind-arguments.ts';
import { describeAll, namesLike, type Described } from '@brine/common/registry/describe.ts';
import { str } from '@brine/common/values/repr.ts';
import type { Value } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';
import { defineFunction, type FunctionDefinition } from '../define/define-function.ts';

type Definitions = ReadonlyMap<string, Described>;

const functions = (context: Context): Promise<Definitions> => context.functions.all();
const states = (context: Context): Promise<Definitions> => context.states.all();

const names = (all: Definitions, wanted: string[]): Value => namesLike(all.keys(), wanted);
const modules = (all: Definitions, wanted: string[]): Value =>
  namesLike(new Set(Array.from(all.keys(), (name) => name.split('.', 1).join())), wanted);

const query = (
  summary: string,
  source: (context: Context) => Promise<Definitions>,
  show: (all: Definitions, wanted: string[]) => Value,
): FunctionDefinition =>
  defineFunction({
    summary: `${summary}: all, or those named by module, name or glob.`,
    args: { names: restArguments },
    effect: 'pure',
    // This loads every module, which would stay in the daemon's memory.
    heavy: true,
    run: async (args, context) => show(await source(context), args.names.map(str)),
  });

export const doc = query('Describe functions', functions, describeAll);
export const list_functions = query('List functions', functions, names);
export const list_modules = query('List modules of functions', functions, modules);
export const state_doc = query('Describe states', states, describeAll);
export const list_state_functions = query('List states', states, names);
export const list_state_modules = query('List modules of states', states, modules);
