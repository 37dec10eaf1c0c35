import { SourceError } from '../errors/source-error.ts';
import { render } from '../render/render.ts';
import { parseTopFile, type TopEntry, type TopFile } from '../targeting/top-file.ts';
import { parseSaltUrl } from '../trees/salt-url.ts';
import { findSls, readSource } from '../trees/sls.ts';
import type { TreeFile } from '../trees/tree.ts';
import { describeIssue, flag, numeric } from '../values/schemas.ts';
import type { Compilation } from './compilation.ts';
import { dynamicEnvironment } from './request.ts';

/** One environment's part of the merged top files. */
export interface TopEnvironment {
  /** In merge order. */
  readonly entries: readonly TopEntry[];
  /** The SLS names that some target lists with `ignore_missing`. */
  readonly optional: ReadonlySet<string>;
}

/** The environments of `pillar_roots`, in order. `__env__` stands for the one that was asked for. */
export function environmentsOf({ tree, request }: Compilation): readonly string[] {
  return tree.source.names(dynamicEnvironment(request));
}

function environmentsToRead(compilation: Compilation): readonly string[] {
  const { config, request } = compilation;
  const readsOne = request.pillarenv !== null || config.pillar_source_merging_strategy === 'none';
  const all = environmentsOf(compilation);
  return readsOne ? all.filter((name) => name === dynamicEnvironment(request)) : all;
}

/** An environment's top file, then those that it includes. */
async function readTopFiles(compilation: Compilation, saltenv: string): Promise<TopFile[]> {
  const { tree } = compilation;
  const read = async (file: TreeFile): Promise<TopFile> => {
    compilation.entering(file.label);
    const rendered = await render(readSource(file), compilation.scope(tree, saltenv), {});
    const top = parseTopFile(rendered, file.label);
    // A bad option is this file's fault, so it is found here.
    for (const entry of top.entries) optionsOf(entry);
    return top;
  };
  const { state_top } = compilation.config;
  const primary = await compilation.attempt('Rendering Primary Top file failed', async () => {
    const file = await tree.find(saltenv, parseSaltUrl(state_top)?.name ?? state_top);
    return file && { top: await read(file), place: { file: file.label } };
  });
  if (!primary) return [];

  const tops = [primary.top];
  for (const name of new Set(primary.top.includes)) {
    await compilation.attempt(`Rendering Top file ${name} failed`, async () => {
      const file = await findSls(tree, saltenv, name);
      if (!file) throw new SourceError(`there is no top file '${name}' to include`, primary.place);
      const top = await read(file);
      if (top.includes.length > 0) {
        throw new SourceError('an included top file cannot include others', { file: file.label });
      }
      tops.push(top);
    });
  }
  return tops;
}

interface Options {
  order: number;
  ignoreMissing: boolean;
}

function optionsOf(entry: TopEntry): Options {
  const options: Options = { order: 0, ignoreMissing: false };
  for (const [key, value] of entry.options) {
    const parsed = key === 'order' ? numeric.safeParse(value) : flag.safeParse(value);
    if (key !== 'order' && key !== 'ignore_missing') {
      throw new SourceError(`'${key}' is not an option of a pillar top file`, entry.place);
    }
    if (parsed.error) throw new SourceError(`${key}: ${describeIssue(parsed.error)}`, entry.place);
    if (typeof parsed.data === 'number') options.order = Math.trunc(parsed.data);
    else options.ignoreMissing ||= parsed.data;
  }
  return options;
}

function mergeEntries(compilation: Compilation, entries: readonly TopEntry[]): TopEnvironment {
  const targets = new Map<string, { entry: TopEntry; order: number }>();
  const optional = new Set<string>();
  for (const entry of entries) {
    const { order, ignoreMissing } = optionsOf(entry);
    targets.set(entry.target, { entry, order });
    for (const sls of ignoreMissing ? entry.sls : []) {
      optional.add(sls);
      if (sls.includes(':')) {
        compilation.warn(
          entry.place,
          `'${sls}' is an SLS name; an option needs a plain space after ':'`,
        );
      }
    }
  }
  const sorted = [...targets.values()].sort((a, b) => a.order - b.order);
  return { entries: sorted.map(({ entry }) => entry), optional };
}

/** The top files as one, with environments in the order of their first mention, then of `env_order`. */
export async function readTop(compilation: Compilation): Promise<Map<string, TopEnvironment>> {
  const tops: TopFile[] = [];
  for (const saltenv of environmentsToRead(compilation)) {
    tops.push(...(await readTopFiles(compilation, saltenv)));
  }
  const entries = tops.flatMap((top) => top.entries);
  const { env_order: order } = compilation.config;
  const names = [...new Set(tops.flatMap((top) => top.environments))];
  return new Map(
    names
      .toSorted((a, b) => order.indexOf(a) - order.indexOf(b))
      .map((name) => {
        const own = entries.filter((entry) => entry.saltenv === name);
        return [name, mergeEntries(compilation, own)];
      }),
  );
}
