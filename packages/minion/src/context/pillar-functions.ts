import { BrineError } from '@brine/common/errors/error.ts';
import type { MinionView, PillarFunctions, PillarHost } from '@brine/common/pillar/compilation.ts';
import { str } from '@brine/common/values/repr.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import { runDefinition, valueOf } from '../define/call.ts';
import type { CallObserver, CallRunner, Context } from '../define/context.ts';
import { fixedGrains } from '../define/grains.ts';
import { functionTable } from '../define/template-scope.ts';
import { pillarSoFar } from '../pillar/pillar.ts';
import { createContext, type ContextParts } from './create-context.ts';
import { granteeOf } from './grantee.ts';

/** The part of a context that belongs to the host that compiles, and not to the minion. */
export type HostContext = Omit<ContextParts, 'id' | 'opts' | 'grains' | 'pillar'>;

/** Runs a `_pillar` module, or else `vault`. Its settings are keywords, a list of arguments, or one alone. */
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
    if (type !== 'vault') return undefined;
    return (await import('../secrets/vault/pillar.ts')).vaultPillar(context, settings);
  }
  const [args, kwargs] =
    settings instanceof Dict ? [[], settings] : [[settings ?? []].flat(), new Dict()];
  return valueOf(await runDefinition(context, type, definition, args, kwargs));
}

/** Compiles the pillar that chooses a minion's Vault policies. `opts` has the id of the master. */
export function policyCompiler(
  host: HostContext,
  { opts, signal }: Pick<PillarHost, 'opts' | 'signal'>,
): PillarHost {
  const choosing = { ...host, onMaster: { ...host.onMaster, choosesPolicies: true } };
  return {
    config: host.config,
    log: host.log,
    opts,
    signal,
    id: async () => str(opts.get('id') ?? null),
    functions: (view) => pillarFunctions(choosing, view),
  };
}

/** The `salt` of a pillar template: it runs on this host, with the minion's id and grains. */
export async function pillarFunctions(
  host: HostContext,
  view: MinionView,
  onCall?: CallObserver,
): Promise<PillarFunctions> {
  const { id, opts, saltenv, signal, deadline } = view;
  const observe: CallObserver = (name, definition, from) => {
    if (definition.effect === 'changes-host' && context.functions.peekTraits(name).changesMinion) {
      throw new BrineError(`${name} cannot be called from pillar`);
    }
    onCall?.(name, definition, from);
  };
  const unlimited = host.onMaster?.runner;
  const runner: CallRunner | undefined =
    unlimited && (async (name, args, kwargs) => unlimited(name, args, kwargs, await view.grains()));
  const context: Context = createContext({
    ...host,
    onMaster: host.onMaster && {
      runner,
      choosesPolicies: host.onMaster.choosesPolicies,
      minion: view.isMastersOwn
        ? undefined
        : granteeOf(policyCompiler(host, view), view, view.request),
    },
    id,
    opts,
    saltenv,
    signal,
    render: { deadline, observe },
    environment: { ...(host.environment ?? process.env) },
    grains: { ...fixedGrains(() => view.grains()), watched: true },
    pillar: pillarSoFar(view),
    caller: 'tree',
    progress: () => {},
  });
  const externalPillar = (type: string, settings: Value): Promise<Value | undefined> =>
    fetchExternal(context, type, settings);
  const { runPython } = await functionTable({ ...context, opts: view.treeOpts });
  return { ...(await functionTable(context)), runPython, externalPillar };
}
