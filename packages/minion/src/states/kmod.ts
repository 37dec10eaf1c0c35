import { BrineError, failureOf } from '@brine/common/errors/error.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { flag, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import { change, defineState, unchanged, type Applied } from '../define/define-state.ts';
import {
  availableModules,
  BootModules,
  builtInModules,
  canonical,
  loadedModules,
  loadModule,
  moduleName,
  removeModule,
} from '../host/kernel-modules.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Kernel modules that are loaded or unloaded, now and at boot.',
  example: `
br_netfilter:
  kmod.present:
    - persist: True`,
  guide: 'system.md#kernel-modules',
};

const moduleOrLabel = scalarText.describe(
  'The module, such as `br_netfilter`. With `mods` it is only a label.',
);
const persist = flag.default(false);
const mods = oneOrMany(moduleName).optional().describe('Several modules, in place of `name`.');

const WORDS = {
  load: { change: 'loaded', done: 'Loaded' },
  remove: { change: 'removed', done: 'Removed' },
};

/** With `mods`, the state's name is only a label. */
function namesOf(args: { name: string; mods?: string[] }): string[] {
  if (args.mods) return [...new Set(args.mods)];
  if (moduleName.safeParse(args.name).success) return [args.name.trim()];
  throw new BrineError(`'${args.name}' is not the name of a kernel module`);
}

const listed = (names: readonly string[]): string =>
  `module${names.length === 1 ? '' : 's'} ${names.join(', ')}`;

/** Empty when there are no names. */
const saying = (names: readonly string[], what: string): string =>
  names.length > 0 ? `Kernel ${listed(names)} ${names.length === 1 ? 'is' : 'are'} ${what}` : '';

const lines = (...parts: string[]): string => parts.filter(Boolean).join('\n');

/** One module's failure does not stop the others. */
async function forEach(
  names: readonly string[],
  verb: keyof typeof WORDS,
  act: (name: string) => Promise<string[]>,
): Promise<Required<Omit<Applied, 'jid'>>> {
  const changes = new Dict();
  const [done, faults]: [string[], string[]] = [[], []];
  const record = (changed: string[]): void => {
    for (const name of changed) changes.set(name, WORDS[verb].change);
  };
  for (const name of names) {
    const fault = await failureOf(act(name).then(record));
    if (fault) faults.push(`Failed to ${verb} kernel module ${name}: ${fault}`);
    else done.push(name);
  }
  const summary = done.length > 0 ? `${WORDS[verb].done} kernel ${listed(done)}` : '';
  return { result: faults.length === 0, changes, comment: lines(summary, ...faults) };
}

export const present = defineState({
  summary: 'Keep kernel modules loaded.',
  args: {
    name: moduleOrLabel,
    persist: persist.describe(
      'Also lists the modules to be loaded at boot, in `/etc/modules-load.d/salt_managed.conf`, or without systemd in `/etc/modules`.',
    ),
    mods,
  },
  differences: [
    'A module that is built into the kernel, or whose name has a `-`, succeeds. Salt fails.',
  ],
  async plan(args, context) {
    const names = namesOf(args);
    const boot = args.persist ? await BootModules.open(context) : undefined;
    const inKernel = new Set([...(await loadedModules(context)), ...builtInModules()]);
    const there = names.filter(
      (name) => inKernel.has(canonical(name)) && (!boot || boot.has(name)),
    );
    const pending = names.filter((name) => !there.includes(name));
    const kept = saying(there, 'already present');
    if (pending.length === 0) return unchanged(kept);
    const would = lines(kept, saying(pending, 'set to be loaded'));
    return change(new Dict(), { would, did: '' }, async () => {
      const available = new Set([...inKernel, ...availableModules()]);
      const missing = pending.filter((name) => !available.has(canonical(name)));
      const loadable = pending.filter((name) => !missing.includes(name));
      const loaded = await forEach(loadable, 'load', (name) => loadModule(context, name, boot));
      return {
        result: loaded.result && missing.length === 0,
        changes: loaded.changes,
        comment: lines(kept, saying(missing, 'unavailable'), loaded.comment),
      };
    });
  },
});

export const absent = defineState({
  summary:
    'Keep kernel modules unloaded. It does not blacklist them, so something else may load them again.',
  args: {
    name: moduleOrLabel,
    persist: persist.describe(
      'Also takes the modules out of the file in which `kmod.present` lists them for the boot.',
    ),
    comment: flag
      .default(true)
      .describe("With `persist`, comments a module's line out. False deletes the line."),
    mods,
  },
  differences: [
    'With `persist`, a module that is listed for the boot but not loaded is taken out of the file. Salt fails.',
  ],
  async plan(args, context) {
    const names = namesOf(args);
    const boot = args.persist ? await BootModules.open(context) : undefined;
    const loaded = await loadedModules(context);
    const pending = names.filter((name) => loaded.includes(canonical(name)) || boot?.has(name));
    if (pending.length === 0) return unchanged(saying(names, 'already removed'));
    return change(new Dict(), { would: saying(pending, 'set to be removed'), did: '' }, () =>
      forEach(pending, 'remove', (name) => removeModule(context, name, boot, args.comment)),
    );
  },
});
