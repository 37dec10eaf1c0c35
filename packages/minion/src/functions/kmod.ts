import { flag } from '@brine/common/values/schemas.ts';
import { dict } from '@brine/common/values/value.ts';
import { defineFunction, type FunctionTraits } from '../define/define-function.ts';
import {
  availableModules,
  BootModules,
  canonical,
  loadedModules,
  loadModule,
  moduleName,
  moduleRows,
  removeModule,
} from '../host/kernel-modules.ts';
import { off } from '../host/parameters.ts';

export const traits: FunctionTraits = { editsFiles: true };

export const available = defineFunction({
  summary: 'The modules that the running kernel has or can load.',
  args: {},
  effect: 'reads-host',
  run: availableModules,
});

export const check_available = defineFunction({
  summary: 'Whether the running kernel has or can load a module.',
  args: { mod: moduleName },
  effect: 'reads-host',
  run: ({ mod }) => availableModules().includes(canonical(mod)),
});

export const lsmod = defineFunction({
  summary: 'The loaded modules, with their sizes and users.',
  args: {},
  effect: 'reads-host',
  run: async (_, context) =>
    (await moduleRows(context)).map(([module, size, depcount, users]) =>
      dict({ size, module, depcount, deps: users?.split(',') ?? [] }),
    ),
});

export const mod_list = defineFunction({
  summary: 'The names of the loaded modules, or of those that `persist` loads at boot.',
  args: { only_persist: off },
  effect: 'reads-host',
  run: async ({ only_persist }, context) =>
    only_persist ? (await BootModules.open(context)).names() : loadedModules(context),
});

export const is_loaded = defineFunction({
  summary: 'Whether a module is loaded.',
  args: { mod: moduleName },
  effect: 'reads-host',
  run: async ({ mod }, context) => (await loadedModules(context)).includes(canonical(mod)),
});

export const load = defineFunction({
  summary: 'Load a module, and with `persist` at each boot too. Gives the modules added.',
  args: { mod: moduleName, persist: off },
  effect: 'changes-host',
  run: async ({ mod, persist }, context) =>
    loadModule(context, mod, persist ? await BootModules.open(context) : undefined),
});

export const remove = defineFunction({
  summary: 'Unload a module, and with `persist` stop loading it at boot. Gives those removed.',
  args: { mod: moduleName, persist: off, comment: flag.default(true) },
  effect: 'changes-host',
  run: async ({ mod, persist, comment }, context) =>
    removeModule(context, mod, persist ? await BootModules.open(context) : undefined, comment),
});
