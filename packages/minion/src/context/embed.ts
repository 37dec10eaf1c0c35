import type { Call } from '@brine/common/cli/arguments.ts';
import type { Loaded } from '@brine/common/config/load.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { loadMinionConfig } from '@brine/common/config/minion.ts';
import { formatPlace } from '@brine/common/errors/source-error.ts';
import { warnOnce, type Log } from '@brine/common/log/log.ts';
import type { CheckReport } from '@brine/common/output/findings.ts';
import type { PillarHost } from '@brine/common/pillar/compilation.ts';
import { fileRoots } from '@brine/common/trees/roots.ts';
import { Dict } from '@brine/common/values/value.ts';
import type { CallObserver, CallRunner, Context } from '../define/context.ts';
import type { FunctionTraits } from '../define/define-function.ts';
import { fixedGrains } from '../define/grains.ts';
import type { MasterKnowledge } from '../engine/check/check-master.ts';
import type { CheckLimits, CheckRequest } from '../engine/check/check.ts';
import type { Problem } from '../engine/problem.ts';
import { builtInFunctions } from '../functions/built-in.ts';
import { mastersAnswer } from '../pillar/local-source.ts';
import { NO_PILLAR } from '../pillar/pillar.ts';
import type { Kind } from '../sync/installed.ts';
import { syncExtensions } from '../sync/sync.ts';
import { createContext, optsOf } from './create-context.ts';
import { hostContext } from './host-context.ts';
import { pillarFunctions, type HostContext } from './pillar-functions.ts';

export { hostContext };

function warnOfMastersHost(log: Log): CallObserver {
  return (name, definition, from) => {
    const message = mastersAnswer(name, definition);
    if (message) warnOnce(log, `${formatPlace(from)}: ${message}`);
  };
}

/** Always from base: a minion chooses its environment, and must not choose the master's code. */
export async function syncMastersModules(host: HostContext, ...more: Kind[]): Promise<void> {
  for (const kind of ['modules', 'pillar', ...more] as const)
    await syncExtensions(host, kind, ['base']);
}

/** The id under which the master is its own minion. */
export async function masterId({ id }: MasterConfig): Promise<string> {
  return id ?? `${await (await import('../host/names.ts')).fullyQualifiedName()}_master`;
}

export interface MasterHost extends PillarHost {
  readonly config: MasterConfig;
  readonly runner?: CallRunner;
}

/** The master as a host for pillar templates. It uses the minion package through this file alone. */
export function masterPillarHost(
  { config, opts }: Pick<Loaded<MasterConfig>, 'config' | 'opts'>,
  log: Log,
  runner?: CallRunner,
): MasterHost {
  const host = hostContext(config, log, { runner });
  let id: Promise<string> | undefined;
  return {
    config,
    runner,
    opts: new Dict([['__cli', 'salt-master'], ['__role', 'master'], ...opts]),
    log,
    id: () => (id ??= masterId(config)),
    async functions(view) {
      await syncMastersModules(host);
      return pillarFunctions(host, view, warnOfMastersHost(log));
    },
  };
}

export interface MinionData {
  readonly id: string;
  readonly grains: Dict;
}

/** A minion's context as the master can have it: with no pillar yet, and none of the minion's host. */
async function standIn(master: MasterHost, minion: MinionData): Promise<Context> {
  const { config, opts, log, signal, runner } = master;
  const host = hostContext(config, log, { runner, standsIn: true });
  await syncMastersModules(host, 'states', 'beacons');
  return createContext({
    ...host,
    pillar: NO_PILLAR,
    id: minion.id,
    opts: optsOf('salt-minion', minion.id, opts),
    grains: fixedGrains(async () => minion.grains.set('id', minion.id)),
    saltenv: 'base',
    caller: 'tree',
    signal,
    render: { deadline: performance.now() + config.pillar_timeout * 1000 },
  });
}

/** The master renders a minion's states without letting them touch its own host. */
const limitsOn = ({ opts, id }: MasterHost): CheckLimits => ({
  allowed: ['pure'],
  advice: "it depends on the minion's host, so run 'brine-call state.check' there",
  elsewhere: true,
  pillarHost: { opts, id },
});

/** Checks one minion's pillar and states on the master. */
export async function checkOnMaster(
  master: MasterHost,
  minion: MinionData,
  request: Pick<CheckRequest, 'mods' | 'strict' | 'saltenv' | 'pillarenv'>,
): Promise<CheckReport> {
  const { checkTree } = await import('../engine/check/check.ts');
  // The check compiles its own pillar, and loads no module through this context.
  const { pillar: _, ...context } = await standIn(master, minion);
  return checkTree(context, { ...request, ...limitsOn(master) });
}

/** The settings that a master could not honour. */
export async function unusableMasterSettings(
  master: Loaded<MasterConfig>,
  known: MasterKnowledge,
): Promise<Problem[]> {
  return (await import('../engine/check/check-master.ts')).unusableSettings(master, known);
}

/** Checks what holds for no one minion: the configs on this host, reactor files and module folders. */
export async function checkInstallation(
  master: Loaded<MasterConfig>,
  known: MasterKnowledge,
): Promise<CheckReport> {
  const { checkMaster } = await import('../engine/check/check-master.ts');
  const configs = await import('../engine/check/check-config.ts');
  const findings = new (await import('../engine/check/findings.ts')).Findings();
  const { config } = master;
  configs.reportLoaded(master, findings);
  configs.checkOtherConfig(() => loadMinionConfig(config.config_dir, { lenient: true }), findings);
  await checkMaster({ master, findings, functions: builtInFunctions, known });
  await configs.checkModuleFolders(fileRoots(config), findings);
  return findings.report();
}

/** Those of `calls` whose functions declare that they set grains in this way. */
export async function callsThatSetGrains(
  calls: readonly Call[],
  how: FunctionTraits['setsGrains'],
): Promise<Call[]> {
  const traits = await Promise.all(calls.map(({ fun }) => builtInFunctions.traitsOf(fun)));
  return calls.filter((_, at) => traits[at]?.setsGrains === how);
}

/** A minion's grains, with those changes that `calls` make to them and that `reported` bears out. */
export async function grainsAfterJobs(
  master: MasterHost,
  minion: MinionData,
  calls: readonly Call[],
  reported: Dict,
): Promise<Dict> {
  const { foreseeGrains } = await import('../engine/check/foresee-grains.ts');
  return foreseeGrains(await standIn(master, minion), calls, reported, limitsOn(master));
}

/** The SLS files that the master's `master_tops` assign to a minion. */
export async function topsOnMaster(
  master: MasterHost,
  minion: MinionData,
  saltenv: string | null,
): Promise<Map<string, string[]>> {
  const { runTops } = await import('../engine/compile/master-tops.ts');
  const context = await standIn(master, minion);
  context.opts.set('saltenv', saltenv);
  return runTops(context).finally(() => context.extensions.close());
}

export * as sdbParameters from '../secrets/sdb/parameters.ts';

/** sdb and Vault on the master. */
export const secretsOnMaster = (): Promise<typeof import('./secrets-on-master.ts')> =>
  import('./secrets-on-master.ts');

export { returnerFaults } from '../returners/faults.ts';
export type { CallRunner, MasterKnowledge };
export type { Fleet, FleetAnswer, FleetEnd, FleetJob } from '../define/fleet.ts';

/** Functions and states on the master's own host. Pillar workers have no need to load it. */
export const onMaster = (): Promise<typeof import('./on-master.ts')> => import('./on-master.ts');

/** A unified diff, as `file.managed` shows one. */
export async function diffOfTexts(
  before: string,
  after: string,
  names: [string, string],
): Promise<string> {
  return (await import('../host/files/diff.ts')).unifiedDiff(before, after, names);
}
