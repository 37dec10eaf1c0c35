import { restArguments } from '@brine/common/registry/bind-arguments.ts';
import {
  argumentSpecs,
  describeAll,
  namesLike,
  type Documented,
} from '@brine/common/registry/describe.ts';
import { moduleOf } from '@brine/common/registry/registry.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { str } from '@brine/common/values/repr.ts';
import type { Value } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';
import { defineFunction, type FunctionDefinition } from '../define/define-function.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'List and describe the functions and states that a minion has, including custom ones.',
  example: `
brine-call sys.doc test.ping
brine-call sys.state_doc file.managed
brine-call sys.list_functions 'pkg.list*'`,
  differences: [
    '`sys.doc` and `sys.state_doc` fail for an unknown name. Salt returns nothing for it.',
  ],
};

const functions = (context: Context): Documented => context.functions;
const states = (context: Context): Documented => context.states;

const names = async (registry: Documented, wanted: string[]): Promise<string[]> =>
  namesLike((await registry.all()).keys(), wanted);
const modules = async (registry: Documented, wanted: string[]): Promise<Value> =>
  namesLike(new Set((await names(registry, [])).map(moduleOf)), wanted);

const BY_NAME = restArguments.describe(
  'Full names, modules or globs, such as `pkg` or `file.*link`. Without any, all are included.',
);
const BY_MODULE = restArguments.describe(
  'Names or globs of modules, such as `postgres*`. Without any, all are listed.',
);

const query = (
  summary: string,
  chosen: typeof restArguments,
  source: (context: Context) => Documented,
  show: (registry: Documented, wanted: string[]) => Promise<Value>,
): FunctionDefinition =>
  defineFunction({
    summary,
    args: { names: chosen },
    effect: 'pure',
    // This loads every module, which would stay in the daemon's memory.
    heavy: true,
    run: (args, context) => show(source(context), args.names.map(str)),
  });

export const doc = query(
  'Return the documentation of functions, by name. It fails for a name that matches none.',
  BY_NAME,
  functions,
  describeAll,
);
export const list_functions = query('Return the names of functions.', BY_NAME, functions, names);
export const list_modules = query(
  'Return the names of the modules that have functions.',
  BY_MODULE,
  functions,
  modules,
);
export const state_doc = query(
  'Return the documentation of states, by name. It fails for a name that matches none.',
  BY_NAME,
  states,
  describeAll,
);
export const list_state_functions = query('Return the names of states.', BY_NAME, states, names);
export const list_state_modules = query(
  'Return the names of the modules that have states.',
  BY_MODULE,
  states,
  modules,
);
export const argspec = query(
  'Return the arguments of functions, by name: `args` has their names, `defaults` the defaults of the last ones, and `varargs` and `kwargs` say whether more are taken.',
  BY_NAME,
  functions,
  argumentSpecs,
);
export const state_argspec = query(
  'Return the arguments of states, by name, in the form of `sys.argspec`.',
  BY_NAME,
  states,
  argumentSpecs,
);

export { refresh_modules as reload_modules } from './saltutil/sync.ts';
