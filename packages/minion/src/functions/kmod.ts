import type { ModuleDoc } from '@brine/common/registry/registry.ts';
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

export const moduleDoc: ModuleDoc = {
  summary: 'Load, unload and list kernel modules.',
  example: `
brine '*' kmod.is_loaded br_netfilter
brine '*' kmod.load br_netfilter persist=True`,
  guide: 'system.md#kernel-modules',
  differences: [
    "When a function such as `kmod.load` fails, that is an error. Salt returns the error's text as the value.",
  ],
};

export const traits: FunctionTraits = { editsFiles: true };

export const available = defineFunction({
  summary: 'The modules that the running kernel has or can load.',
  args: {},
  effect: 'reads-host',
  run: availableModules,
});

export const check_available = defineFunction({
  summary: 'Whether the running kernel has or can load a module.',
  args: {
    mod: moduleName.describe(
      'The module to look for, such as `br_netfilter`. In a name, `-` and `_` are the same.',
    ),
  },
  effect: 'reads-host',
  run: ({ mod }) => availableModules().includes(canonical(mod)),
});

export const lsmod = defineFunction({
  summary: 'The loaded modules, each with its size and the modules that use it.',
  args: {},
  effect: 'reads-host',
  run: async (_, context) =>
    (await moduleRows(context)).map(([module, size, depcount, users]) =>
      dict({ size, module, depcount, deps: users?.split(',') ?? [] }),
    ),
});

export const mod_list = defineFunction({
  summary: 'The names of the loaded modules.',
  args: {
    only_persist: off.describe(
      'Lists instead the modules in the file that `persist` writes for the boot.',
    ),
  },
  effect: 'reads-host',
  run: async ({ only_persist }, context) =>
    only_persist ? (await BootModules.open(context)).names() : loadedModules(context),
});

export const is_loaded = defineFunction({
  summary: 'Whether a module is loaded.',
  args: {
    mod: moduleName.describe(
      'The module to look for, such as `br_netfilter`. In a name, `-` and `_` are the same.',
    ),
  },
  effect: 'reads-host',
  run: async ({ mod }, context) => (await loadedModules(context)).includes(canonical(mod)),
});

export const load = defineFunction({
  summary: 'Load a module with `modprobe`. Returns the names of the modules that this added.',
  args: {
    mod: moduleName.describe('The module to load, such as `br_netfilter`.'),
    persist: off.describe(
      'Also lists it to be loaded at boot, in `/etc/modules-load.d/salt_managed.conf`, or without systemd in `/etc/modules`.',
    ),
  },
  effect: 'changes-host',
  run: async ({ mod, persist }, context) =>
    loadModule(context, mod, persist ? await BootModules.open(context) : undefined),
});

export const remove = defineFunction({
  summary:
    'Unload a module with `rmmod`. Returns a list with its name, which is empty if there was nothing to do.',
  args: {
    mod: moduleName.describe('The module to unload, such as `pcspkr`.'),
    persist: off.describe(
      'Also takes it out of the file in which `kmod.load` lists it for the boot.',
    ),
    comment: flag
      .default(true)
      .describe("With `persist`, comments the module's line out. False deletes the line."),
  },
  effect: 'changes-host',
  run: async ({ mod, persist, comment }, context) =>
    removeModule(context, mod, persist ? await BootModules.open(context) : undefined, comment),
});
