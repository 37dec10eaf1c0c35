import { formatPlace, SourceError } from '../errors/source-error.ts';
import { BadTarget } from '../targeting/compound.ts';
import type { TopEntry } from '../targeting/top-file.ts';
import { dict, Dict, type Value } from '../values/value.ts';
import { Compilation, type PillarMinion, type PillarHost } from './compilation.ts';
import { mergeExternal, mergeOnDemand } from './external/run.ts';
import type { Audience } from './fault.ts';
import { Layer } from './layer.ts';
import type { CompileRequest } from './request.ts';
import { SlsReader } from './sls.ts';
import { fileRoots } from '../trees/roots.ts';
import { environmentsOf, readTop } from './top.ts';

export interface Compiled {
  /** What the sound sources gave. It is incomplete if there are errors. */
  readonly data: Dict;
  readonly errors: string[];
}

/** A minion chooses these names, which end up in paths and templates. */
function refuseOddEnvironments(compilation: Compilation): boolean {
  const { config, request, tree } = compilation;
  const isOdd = (name: string | null): boolean =>
    name !== null &&
    !/^(?!.*\.\.)[\p{L}\p{N}_][\p{L}\p{N}_.@+/-]{0,254}$/u.test(name) &&
    ![tree, fileRoots(config)].some(({ source }) => source.names().includes(name));
  if (!isOdd(request.saltenv) && !isOdd(request.pillarenv)) return false;
  const text = "An environment's name may hold only letters, digits and _.@+/-, and no '..'";
  compilation.fail({ operator: text, minion: text });
  return true;
}

/** Each name that the minion's targets list, with the first target that does. */
async function listedFor(
  compilation: Compilation,
  entries: readonly TopEntry[],
): Promise<Map<string, TopEntry>> {
  const listed = new Map<string, TopEntry>();
  for (const entry of entries) {
    const pillar = (): Promise<Dict> => {
      if (!compilation.config.ext_pillar_first) {
        compilation.warn(entry.place, 'a pillar target here sees no data without ext_pillar_first');
      }
      return compilation.pillar();
    };
    const matches = await compilation.attempt('Matching a target of the top file failed', () =>
      compilation.matches(entry.target, entry.type, pillar).catch((error: unknown) => {
        throw error instanceof BadTarget ? new SourceError(error.message, entry.place) : error;
      }),
    );
    if (!matches) continue;
    for (const name of entry.sls) if (!listed.has(name)) listed.set(name, entry);
  }
  return listed;
}

function reportUnknown(compilation: Compilation, { saltenv, place }: TopEntry): void {
  // Salt passes over `base`, so top files that serve `__env__` roots often name it.
  if (saltenv === 'base') return compilation.warn(place, "pillar_roots has no environment 'base'");
  const text = `No matching pillar environment for environment '${saltenv}' found`;
  compilation.fail({ operator: text, minion: text }, `${formatPlace(place)}: ${text}`);
}

async function compileTree(compilation: Compilation): Promise<Layer> {
  const { pillarenv } = compilation.request;
  const known = environmentsOf(compilation);
  const pillar = compilation.emptyLayer();
  for (const [saltenv, { entries, optional }] of await readTop(compilation)) {
    if (pillarenv !== null && saltenv !== pillarenv) continue;
    const reader = new SlsReader(compilation, saltenv, optional);
    for (const [pattern, entry] of await listedFor(compilation, entries)) {
      if (known.includes(saltenv)) await reader.mergeListed(pillar, pattern, entry);
      else reportUnknown(compilation, entry);
    }
  }
  return pillar;
}

async function externalFirst(compilation: Compilation): Promise<Layer> {
  const external = await mergeExternal(compilation, compilation.emptyLayer());
  compilation.show(external);
  return external;
}

async function externalLast(compilation: Compilation): Promise<Layer> {
  const { config, host, trace } = compilation;
  const value = host.configuredPillar;
  const strategy = config.pillar_source_merging_strategy;
  const origin = { kind: 'config', name: config.conf_file, strategy } as const;
  const configured = value instanceof Dict ? Layer.of({ value }, origin, trace) : undefined;
  if (configured) compilation.show(configured);
  const compiled = await mergeExternal(compilation, await compileTree(compilation));
  return configured ? compilation.merge(configured, compiled) : compiled;
}

export function compileLayers(compilation: Compilation): Promise<Layer> {
  return compilation.limited(async () => {
    const { config, request, trace } = compilation;
    if (refuseOddEnvironments(compilation)) return compilation.emptyLayer();
    const pillar = config.ext_pillar_first
      ? compilation.merge(await externalFirst(compilation), await compileTree(compilation))
      : await externalLast(compilation);
    // The minion sends these two, so nothing that chooses files may see them.
    if (request.ext) await mergeOnDemand(compilation, pillar, request.ext);
    if (!request.override) return pillar;
    const strategy = config.pillar_source_merging_strategy;
    const origin = { kind: 'override', name: 'pillar=', strategy } as const;
    return compilation.merge(pillar, Layer.of({ value: request.override }, origin, trace));
  });
}

/** One minion's pillar. Every fault is also logged in full. */
export async function compilePillar(
  host: PillarHost,
  minion: PillarMinion,
  request: CompileRequest,
  audience: Audience,
): Promise<Compiled> {
  const compilation = new Compilation(host, minion, request);
  const { data } = await compileLayers(compilation);
  return { data, errors: compilation.faults.map((fault) => fault[audience]) };
}

function describeEntry({ target, type, sls }: TopEntry): [string, Value] {
  return [target, type === 'compound' ? [...sls] : [dict({ match: type }), ...sls]];
}

/** The top files as rendered for one minion, in merge order; or else the list of their errors. */
export function showTop(
  host: PillarHost,
  minion: PillarMinion,
  request: CompileRequest,
): Promise<Value> {
  const compilation = new Compilation(host, minion, request);
  return compilation.limited(async () => {
    const shown = new Dict();
    if (!refuseOddEnvironments(compilation)) {
      if (host.config.ext_pillar_first) await externalFirst(compilation);
      for (const [saltenv, { entries }] of await readTop(compilation)) {
        if (entries.length > 0) shown.set(saltenv, new Dict(entries.map(describeEntry)));
      }
    }
    const { faults } = compilation;
    return faults.length > 0 ? faults.map((fault) => fault.operator) : shown;
  });
}
