import { BrineError } from '@brine/common/errors/error.ts';
import type { MinionView, PillarFunctions } from '@brine/common/pillar/compilation.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import { runDefinition, valueOf } from '../define/call.ts';
import type { CallObserver, Context } from '../define/context.ts';
import type { FunctionDefinition } from '../define/define-function.ts';
import { functionTable } from '../define/template-scope.ts';
import { withExtensions } from '../extensions/extensions.ts';
import type { Pillar } from '../pillar/pillar.ts';

/** The part of a context that belongs to the host that compiles, and not to the minion. */
export type HostContext = Pick<
  Context,
  'config' | 'log' | 'tree' | 'jid' | 'runner' | 'environment'
>;

/** What these modules change outlasts a compile, and would reach the next minion's. */
const SHARED_STATE = /^(environ|grains|mine|saltutil|state)\./;

/** What to tell someone whose pillar calls a function that depends on the host, if this one does. */
export function mastersAnswer(
  name: string,
  { effect, grain }: FunctionDefinition,
): string | undefined {
  if (effect === 'pure' || name === 'mine.get' || name === 'saltutil.runner') return undefined;
  const advice = grain === undefined ? '' : `; for the minion's, use grains['${grain}']`;
  return `in pillar, ${name} runs on the master, so its answer is the master's${advice}`;
}

/** Inside a compile, `pillar.*` reads what the variable `pillar` holds, and never compiles. */
export function pillarSoFar(view: Pick<MinionView, 'pillar'>): Pillar {
  const refuse = (): Promise<never> =>
    Promise.reject(new BrineError('pillar cannot be compiled from within pillar'));
  const pillar: Pillar = {
    current: () => view.pillar(),
    fresh: () => view.pillar(),
    refresh: refuse,
    explain: refuse,
    hold: () => {},
    pinned: () => pillar,
    evenIfBroken: () => pillar,
  };
  return pillar;
}

/** Runs a `_pillar` module. Its settings are keywords, a list of arguments, or one alone. */
async function fetchExternal(
  context: Context,
  type: string,
  settings: Value,
): Promise<Value | undefined> {
  const { pillars } = context.extensions;
  const definition = await pillars.get(`${type}.ext_pillar`);
  if (!definition) {
    const [reason] = pillars.reasons(type);
    if (reason !== undefined) throw new BrineError(reason);
    return undefined;
  }
  const [args, kwargs] =
    settings instanceof Dict ? [[], settings] : [[settings ?? []].flat(), new Dict()];
  return valueOf(await runDefinition(context, type, definition, args, kwargs));
}

/** The `salt` of a pillar template: it runs on this host, with the minion's id and grains. */
export async function pillarFunctions(
  host: HostContext,
  view: MinionView,
  onCall?: CallObserver,
): Promise<PillarFunctions> {
  const { id, opts, saltenv, signal, deadline } = view;
  const grains = (): ReturnType<MinionView['grains']> => view.grains();
  const observe: CallObserver = (name, definition, from) => {
    if (definition.effect === 'changes-host' && SHARED_STATE.test(name)) {
      throw new BrineError(`${name} cannot be called from pillar`);
    }
    onCall?.(name, definition, from);
  };
  const context = withExtensions({
    ...host,
    id,
    opts,
    saltenv,
    signal,
    deadline,
    observe,
    environment: { ...host.environment },
    grains: { current: grains, reload: grains, refresh: grains, watched: true },
    pillar: pillarSoFar(view),
    caller: 'tree',
    progress: () => {},
    note: () => {},
  });
  const externalPillar = (type: string, settings: Value): Promise<Value | undefined> =>
    fetchExternal(context, type, settings);
  const { runPython } = await functionTable({ ...context, opts: view.treeOpts });
  return { ...(await functionTable(context)), runPython, externalPillar };
}
