import { deepCopy } from '@brine/common/values/copy.ts';
import type { Dict } from '@brine/common/values/value.ts';
import { invoke } from '../define/call.ts';
import type { Context } from '../define/context.ts';
import { JobExtensions } from '../extensions/extensions.ts';
import { builtInFunctions } from '../functions/built-in.ts';
import { builtInStates } from '../states/built-in.ts';

type Given = 'id' | 'config' | 'opts' | 'log' | 'grains' | 'pillar' | 'tree';
type Made = 'functions' | 'states' | 'extensions' | 'setting' | 'pillarFunctions';

export type ContextParts = Pick<Context, Given> & Partial<Omit<Context, Made>>;

/** The one place where a context is put together. Its owner ends it with `extensions.close()`. */
export function createContext(parts: ContextParts): Context {
  const extensions = new JobExtensions(parts, () => context);
  const context: Context = {
    jid: '',
    caller: 'operator',
    saltenv: parts.config.saltenv ?? 'base',
    job: {},
    render: {},
    progress: () => {},
    ...parts,
    environment: parts.environment ?? { ...process.env },
    functions: builtInFunctions.with(extensions.functions),
    states: builtInStates.with(extensions.states),
    extensions,
    // Through the function, which a tree may override.
    async setting(key, fallback) {
      return (await invoke(this, 'config.option', [key, fallback])).value;
    },
    async pillarFunctions(view, onCall) {
      return (await import('./pillar-functions.ts')).pillarFunctions(this, view, onCall);
    },
  };
  return context;
}

/** A copy of `opts` with the keys by which trees tell, as in Salt, where they are rendered. */
export function optsOf(
  program: 'salt-call' | 'salt-minion' | 'salt-run',
  id: string,
  opts: Dict,
): Dict {
  const role = program === 'salt-run' ? 'master' : 'minion';
  return deepCopy(opts).set('id', id).set('__cli', program).set('__role', role);
}
