// What a master's config asks for, beyond the keys and types that loading it checks.
import type { Loaded } from '@brine/common/config/load.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { reactorRules } from '@brine/common/config/reactor-rules.ts';
import { placeInConfig } from '@brine/common/config/read.ts';
import { isExpected, messageOf } from '@brine/common/errors/error.ts';
import { SourceError, type Place } from '@brine/common/errors/source-error.ts';
import { didYouMean } from '@brine/common/errors/suggest.ts';
import { readText } from '@brine/common/files/read-text.ts';
import { logTo } from '@brine/common/log/log.ts';
import { externalPillarTypes } from '@brine/common/pillar/external/run.ts';
import { BadArguments, bindArguments } from '@brine/common/registry/bind-arguments.ts';
import type { Described } from '@brine/common/registry/describe.ts';
import { moduleOf } from '@brine/common/registry/registry.ts';
import { readSchedule } from '@brine/common/schedule/read-schedule.ts';
import type { Rendered } from '@brine/common/template/scope.ts';
import { reactorFilesAt, type ReactorFile } from '@brine/common/trees/reactor-files.ts';
import { fileRoots } from '@brine/common/trees/roots.ts';
import { str } from '@brine/common/values/repr.ts';
import { Dict, truthy, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { modulesInTree } from '../../sync/tree-modules.ts';
import { unknownTops } from '../compile/master-tops.ts';
import type { Problem } from '../problem.ts';
import { readReactorText, type NamedReaction } from './check-reactor.ts';
import type { Findings } from './findings.ts';

type Master = Loaded<MasterConfig>;

/** What only the master's programs know. */
export interface MasterKnowledge {
  /** Throws if there is no such runner. */
  findRunner(this: void, name: string): Promise<Described>;
  /** Throws if a rendered reactor file is malformed. */
  parseReactions(this: void, rendered: Rendered, file: string): unknown;
  returnerAndPeerFaults(this: void, master: Master): Promise<Problem[]>;
}

const SILENT = logTo('silent', () => {});

const placeOf = ({ raw, config }: Master, ...path: Value[]): Place =>
  placeInConfig(raw, path) ?? { file: config.conf_file };

/** What `work` throws, if anything. An error that has a place of its own keeps it. */
async function faultOf(work: () => unknown, prefix: string, place?: Place): Promise<Problem[]> {
  try {
    await work();
    return [];
  } catch (error) {
    if (!isExpected(error)) throw error;
    if (error instanceof SourceError)
      return [{ message: prefix + error.reason, place: error.place }];
    return [{ message: prefix + messageOf(error), place }];
  }
}

async function externalPillarFaults(master: Master): Promise<Problem[]> {
  const { config, opts } = master;
  const place = placeOf(master, 'ext_pillar');
  if (!config.ext_pillar.every((item) => item instanceof Dict))
    return [{ message: 'ext_pillar: each item must be TYPE: SETTINGS', place }];
  const excluded = [opts.get('exclude_ext_pillar')].flat();
  const builtIn = externalPillarTypes();
  const types = config.ext_pillar
    .flatMap((item) => Array.from(item.keys(), str))
    .filter((type) => !excluded.includes(type));
  if (types.includes('vault') && !config.vault && !master.raw.unresolved?.has('vault'))
    return [{ message: "ext_pillar: the type 'vault' needs the setting vault", place }];
  const others = types.filter((type) => !builtIn.includes(type));
  if (others.length === 0) return [];
  const own = await modulesInTree(fileRoots(config), 'pillar', ['base']);
  return others
    .filter((type) => !own.has(type))
    .map((type) => {
      const hint = didYouMean(type, [...builtIn, ...own]);
      const message = `ext_pillar: Brine has no external pillar of the type '${type}', and salt://_pillar has no such module${hint}`;
      return { message, place };
    });
}

async function topsFaults(master: Master): Promise<Problem[]> {
  const { config } = master;
  if (config.master_tops.size === 0) return [];
  const place = placeOf(master, 'master_tops');
  const faults = await unknownTops(config.master_tops, fileRoots(config));
  return faults.map((fault) => ({ message: `master_tops: ${fault}`, place }));
}

async function scheduleFaults(master: Master, known?: MasterKnowledge): Promise<Problem[]> {
  const { schedule, ignored_settings } = master.config;
  const { jobs, faults: malformed } = readSchedule(schedule, new Dict(), SILENT);
  const faults = new Map(malformed);
  for (const [name, { call, enabled }] of jobs) {
    if (!known || !enabled) continue;
    try {
      bindArguments((await known.findRunner(call.fun)).args, call.args, call.kwargs);
    } catch (error) {
      if (!isExpected(error)) throw error;
      faults.set(
        name,
        `${error instanceof BadArguments ? `${call.fun}: ` : ''}${messageOf(error)}`,
      );
    }
  }
  return [...faults]
    .filter(([name]) => !ignored_settings.includes(`schedule:${name}`))
    .map(([name, fault]) => ({
      message: `the scheduled job ${name}: ${fault}\nMend it, or add 'schedule:${name}' to ignored_settings`,
      place: placeOf(master, 'schedule', name),
    }));
}

/** The settings that a master could not honour, and so does not start with. */
export async function unusableSettings(
  master: Master,
  known?: MasterKnowledge,
): Promise<Problem[]> {
  return [
    ...(await externalPillarFaults(master)),
    ...(await faultOf(() => reactorRules(master.config), 'reactor: ', placeOf(master, 'reactor'))),
    ...(await scheduleFaults(master, known)),
    ...(await topsFaults(master)),
    ...((await known?.returnerAndPeerFaults(master)) ?? []),
  ];
}

export interface MasterCheck {
  readonly master: Master;
  readonly findings: Findings;
  /** The built-in functions. */
  readonly functions: Context['functions'];
  /** Absent in `brine-call`, which then leaves runners unchecked. */
  readonly known?: MasterKnowledge;
}

const NO_RUNNERS = "is checked only by 'brine-run state.check'";

async function checkReaction(
  { findings, functions, known }: MasterCheck,
  { kind, fun, place }: NamedReaction,
  ownModules: ReadonlySet<string>,
): Promise<void> {
  const runner = { runner: fun, wheel: `wheel.${fun}` }[kind];
  if (runner !== undefined && !known)
    return findings.add('unchecked', { message: `the runner ${runner} ${NO_RUNNERS}`, place });
  if (runner === undefined && ownModules.has(moduleOf(fun))) return;
  const find = (): unknown => (runner ? known?.findRunner(runner) : functions.require(fun));
  for (const fault of await faultOf(find, 'reactor: ', place)) findings.add('errors', fault);
}

async function checkReactorFile(
  check: MasterCheck,
  { path, label: file }: ReactorFile,
  ownModules: ReadonlySet<string>,
): Promise<void> {
  const source = { path, label: file, text: readText(path, file) };
  const read = readReactorText(source, check.master.config, SILENT);
  if (!read) {
    const message = 'reactor: only an event can show what this file renders to';
    return check.findings.add('unchecked', { message, place: { file } });
  }
  for (const reaction of read.reactions) await checkReaction(check, reaction, ownModules);
  if (read.rendered) check.known?.parseReactions(read.rendered, file);
}

async function checkReactor(check: MasterCheck): Promise<void> {
  const { master, findings } = check;
  async function attempt(prefix: string, work: () => unknown): Promise<void> {
    for (const fault of await faultOf(work, prefix, placeOf(master, 'reactor')))
      findings.add('errors', fault);
  }
  await attempt('reactor: ', async () => {
    const addresses = new Set(reactorRules(master.config).flatMap(([, files]) => files));
    if (addresses.size === 0) return;
    const tree = fileRoots(master.config);
    const ownModules = await modulesInTree(tree, 'modules', await tree.environments());
    for (const address of addresses) {
      await attempt(`reactor: ${address}: `, async () => {
        for (const file of await reactorFilesAt(address, tree))
          await attempt('reactor: ', () => checkReactorFile(check, file, ownModules));
      });
    }
  });
}

/** Checks a master's external pillars, schedule, returners and reactor files. */
export async function checkMaster(check: MasterCheck): Promise<void> {
  const { master, findings, known } = check;
  for (const fault of await unusableSettings(master, known)) findings.add('errors', fault);
  const jobs = known ? [] : readSchedule(master.config.schedule, new Dict(), SILENT).jobs;
  for (const [name, { call }] of jobs) {
    const place = placeOf(master, 'schedule', name);
    findings.add('unchecked', { message: `the runner ${call.fun} ${NO_RUNNERS}`, place });
  }
  for (const key of known ? [] : ['event_return', 'schedule_returner', 'peer', 'peer_run']) {
    if (!truthy(master.raw.data.get(key) ?? null)) continue;
    findings.add('unchecked', { message: `${key} ${NO_RUNNERS}`, place: placeOf(master, key) });
  }
  await checkReactor(check);
}
