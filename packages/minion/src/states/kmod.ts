import { BrineError, failureOf } from '@brine/common/errors/error.ts';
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

const [persist, mods] = [flag.default(false), oneOrMany(moduleName).optional()];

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
  summary: 'Keep a kernel module, or all of `mods`, loaded; with `persist`, after a reboot too.',
  args: { name: scalarText, persist, mods },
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
  summary: 'Keep a kernel module, or all of `mods`, unloaded. `persist` undoes `persist`.',
  args: { name: scalarText, persist, comment: flag.default(true), mods },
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
