import { BrineError } from '@brine/common/errors/error.ts';
import { SourceError, type Place } from '@brine/common/errors/source-error.ts';
import { didYouMean, nearest } from '@brine/common/errors/suggest.ts';
import { HAS_TOPS } from '@brine/common/protocol/tops.ts';
import { render } from '@brine/common/render/render.ts';
import { BadTarget } from '@brine/common/targeting/compound.ts';
import { matchesTarget } from '@brine/common/targeting/matcher.ts';
import { parseTopFile, type TopEntry, type TopFile } from '@brine/common/targeting/top-file.ts';
import { isGlob } from '@brine/common/text/glob.ts';
import { expandSls, findSls, readSource } from '@brine/common/trees/sls.ts';
import type { TreeFile } from '@brine/common/trees/tree.ts';
import { str } from '@brine/common/values/repr.ts';
import type { Value } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { templateScope } from '../../define/template-scope.ts';
import type { Selection } from './load.ts';

/** Each environment's own top file and those that it includes; none when it has no top file. */
type Tops = ReadonlyMap<string, readonly TopFile[]>;

async function readTop(context: Context, file: TreeFile): Promise<TopFile> {
  const rendered = await render(readSource(file), templateScope(context), { sls: '' });
  return parseTopFile(rendered, file.label);
}

/** `order` and `ignore_missing` count only in pillar. */
const PILLAR_OPTIONS = ['order', 'ignore_missing'];

function unknownOption(key: string, { place }: TopEntry, known: readonly string[]): SourceError {
  const hint = didYouMean(key, ['match', ...known]);
  return new SourceError(`'${key}' is no environment, nor an option that Brine has${hint}`, place);
}

async function topsOf(context: Context): Promise<TopFile[]> {
  const { tree, saltenv, config } = context;
  const file = await tree.find(saltenv, config.state_top.replace(/^salt:\/\//, ''));
  if (!file) return [];
  const tops = [await readTop(context, file)];
  const seen = new Set([file.name]);
  // The loop also reaches the files that it adds.
  for (const top of tops) {
    for (const pattern of top.includes) {
      for (const sls of await expandSls(tree, saltenv, pattern)) {
        const included = await findSls(tree, saltenv, sls);
        if (!included && isGlob(sls)) continue;
        if (!included)
          throw new SourceError(`there is no top file '${sls}' to include`, { file: file.label });
        if (seen.has(included.name)) continue;
        seen.add(included.name);
        tops.push(await readTop(context, included));
      }
    }
  }
  return tops;
}

async function topEnvironments({ config, tree }: Context): Promise<readonly string[]> {
  const only = config.saltenv ?? config.state_top_saltenv;
  if (only !== null) return [only];
  const known = await tree.environments();
  const ordered = config.env_order.filter((name) => known.includes(name));
  return [...new Set(config.env_order.length > 0 ? ordered : ['base', ...known])];
}

/** The entries that count, by `top_file_merging_strategy`. */
function entriesOf(tops: Tops, { config }: Context): TopEntry[] {
  const all = (saltenv: string): TopEntry[] => tops.get(saltenv)?.flatMap((t) => t.entries) ?? [];
  const section = (saltenv: string, of = saltenv): TopEntry[] =>
    all(of).filter((entry) => entry.saltenv === saltenv);
  const environments = [...tops.keys()];
  if (config.top_file_merging_strategy === 'merge_all') return environments.flatMap(all);
  if (config.top_file_merging_strategy === 'same') {
    return environments.flatMap((name) =>
      section(name, tops.get(name)?.length ? name : config.default_top),
    );
  }
  const inBase = new Set(all('base').map(({ saltenv }) => saltenv));
  const others = environments.filter((name) => !inBase.has(name));
  return [...all('base'), ...others.flatMap((name) => section(name))];
}

/** One entry for each target of each environment: the later one, or with `joins` both together. */
function byTarget(entries: readonly TopEntry[], joins: boolean): TopEntry[] {
  const environments = new Map<string, Map<string, TopEntry>>();
  for (const entry of entries) {
    const targets = environments.get(entry.saltenv) ?? new Map<string, TopEntry>();
    environments.set(entry.saltenv, targets);
    const earlier = joins ? targets.get(entry.target) : undefined;
    const joined = earlier && {
      ...entry,
      type: entry.type === 'compound' ? earlier.type : entry.type,
      sls: [...new Set([...earlier.sls, ...entry.sls])],
      options: [...earlier.options, ...entry.options],
    };
    targets.set(entry.target, joined ?? entry);
  }
  return [...environments.values()].flatMap((targets) => [...targets.values()]);
}

export function minionMatches(context: Context, target: Value, type: string): Promise<boolean> {
  const { id, grains, pillar, config } = context;
  const minion = { id, grains: () => grains.current(), pillar: () => pillar.current() };
  return matchesTarget(target, type, minion, { nodegroups: config.nodegroups });
}

export interface SelectOptions {
  /** Is filled with the place that lists each `SALTENV:SLS`. */
  readonly listedAt?: Map<string, Place>;
  /** A malformed target is logged and passed over, for one who only looks at the selection. */
  readonly lenient?: boolean;
}

async function applies(
  context: Context,
  { target, type, place }: TopEntry,
  { lenient }: SelectOptions,
): Promise<boolean> {
  try {
    return await minionMatches(context, target, type);
  } catch (error) {
    if (!(error instanceof BrineError)) throw error;
    const fault = new SourceError(error.message, place);
    if (!lenient || !(error instanceof BadTarget)) throw fault;
    context.log.error(fault.message);
    return false;
  }
}

/** What the top files and `master_tops` give this minion. `config.saltenv` narrows the first to one environment. */
export async function selectFromTop(
  context: Context,
  options: SelectOptions = {},
): Promise<Selection> {
  const { config } = context;
  const tops = new Map<string, TopFile[]>();
  for (const saltenv of await topEnvironments(context)) {
    tops.set(saltenv, await topsOf({ ...context, saltenv }));
  }
  const known = await context.tree.environments();
  const selection = new Map<string, string[]>();
  const select = (saltenv: string, names: readonly string[]): void =>
    void selection.set(saltenv, [...(selection.get(saltenv) ?? []), ...names]);
  const joins = config.top_file_merging_strategy === 'merge_all';
  for (const entry of byTarget(entriesOf(tops, context), joins)) {
    if (config.saltenv !== null && entry.saltenv !== config.saltenv) continue;
    // A misspelt `match` decides whom the entry is for, so it is an error on every minion.
    for (const [key] of entry.options)
      if (!known.includes(key) && nearest(key, ['match'])) throw unknownOption(key, entry, known);
    if (!(await applies(context, entry, options))) continue;
    select(entry.saltenv, entry.sls);
    for (const sls of entry.sls) options.listedAt?.set(`${entry.saltenv}:${sls}`, entry.place);
    for (const [key, value] of entry.options) {
      if (known.includes(key)) select(key, [str(value)]);
      else if (!PILLAR_OPTIONS.includes(key)) throw unknownOption(key, entry, known);
    }
  }
  const hasTops = context.master ? context.opts.has(HAS_TOPS) : config.master_tops.size > 0;
  if (hasTops) await (await import('./master-tops.ts')).addMasterTops(context, selection);
  return selection;
}
