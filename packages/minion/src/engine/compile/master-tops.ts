// `master_tops`: SLS files that a program or a module assigns, besides those of the top file.
import { split } from 'shlex';
import * as z from 'zod';
import { BrineError, isExpected, messageOf } from '@brine/common/errors/error.ts';
import { didYouMean } from '@brine/common/errors/suggest.ts';
import { runChecked } from '@brine/common/process/run.ts';
import { encode } from '@brine/common/protocol/codec.ts';
import type { Tree } from '@brine/common/trees/tree.ts';
import { str } from '@brine/common/values/repr.ts';
import { fields, parseAs, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, truthy, type Value } from '@brine/common/values/value.ts';
import { loadYaml } from '@brine/common/yaml/load.ts';
import { runDefinition, valueOf } from '../../define/call.ts';
import type { Context } from '../../define/context.ts';
import { topsEnvironment } from '../../sync/kinds.ts';
import { syncExtensions } from '../../sync/sync.ts';
import { modulesInTree } from '../../sync/tree-modules.ts';

type Assigned = Map<string, string[]>;

/** YAML has made `1.1` of a bare `1.10`. */
const name = z.union([z.string(), z.int().transform(String)], 'expected an SLS name, in quotes');
const names = z.array(name, 'expected a list of SLS names');
const assigned = z.map(scalarText, names, 'expected environments, each with a list of SLS names');
const CLASSIFIER_KEYS = ['classes', 'environment', 'parameters'];
const classification = fields(
  z.object({
    environment: scalarText.nullish(),
    classes: z
      .preprocess((given) => (given instanceof Dict ? [...given.keys()] : given), names.nullish())
      .optional(),
  }),
);

/** Runs an external node classifier, in the form that Puppet's have. */
async function extNodes({ id, config, signal }: Context, settings: Value): Promise<Assigned> {
  if (!truthy(settings)) return new Map();
  const command = split(parseAs('the command', scalarText, settings));
  const limit = AbortSignal.timeout(Math.ceil(config.pillar_timeout * 1000));
  const output = await runChecked([...command, id], {
    cwd: '/',
    pipes: 'apart',
    signal: signal ? AbortSignal.any([signal, limit]) : limit,
  });
  const printed = loadYaml(output, '<output of ext_nodes>') ?? new Dict();
  const { environment, classes } = parseAs('its output', classification, printed);
  // A message such as `Error: no database` is a mapping too.
  if (
    printed instanceof Dict &&
    printed.size > 0 &&
    !CLASSIFIER_KEYS.some((key) => printed.has(key))
  )
    throw new BrineError(`its output has none of the keys ${CLASSIFIER_KEYS.join(', ')}`);
  return new Map(classes ? [[environment ?? 'base', classes]] : []);
}

const lacking = (type: string): string => `Brine has only ext_nodes, and there is no _tops/${type}`;

/** A fault for each type in a master's `master_tops` that is neither built in nor in its tree. */
export async function unknownTops(tops: Dict, tree: Tree): Promise<string[]> {
  const known = new Set(['ext_nodes', ...(await modulesInTree(tree, 'tops', ['base']))]);
  const unknown = Array.from(tops.keys(), str).filter((type) => !known.has(type));
  return unknown.map((type) => lacking(type) + didYouMean(type, known));
}

async function runTop(context: Context, type: string, settings: Value): Promise<Assigned> {
  const { tops } = context.extensions;
  const definition = await tops.get(`${type}.top`);
  if (definition) {
    const value = valueOf(await runDefinition(context, type, definition, [settings], new Dict()));
    return parseAs('its result', assigned, truthy(value) ? value : new Dict());
  }
  const [reason] = tops.reasons(type);
  if (reason === undefined && type === 'ext_nodes') return extNodes(context, settings);
  throw new BrineError(reason ?? lacking(type));
}

/** Runs those of this host's own config. One that fails is an error, or the minion would lack states. */
export async function runTops(context: Context): Promise<Assigned> {
  const { config, extensions } = context;
  const synced = await syncExtensions(context, 'tops', [topsEnvironment(context)]);
  if (synced.changed) await extensions.reload();
  const all: Assigned = new Map();
  for (const [type, settings] of config.master_tops) {
    const own = await runTop(context, str(type), settings).catch((error: unknown) => {
      if (!isExpected(error)) throw error;
      throw new BrineError(`master_tops ${str(type)}: ${messageOf(error)}`);
    });
    for (const [saltenv, sls] of own)
      all.set(saltenv, [...new Set([...(all.get(saltenv) ?? []), ...sls])]);
  }
  return all;
}

/** Adds what the master's `master_tops` assign to `selection`, or this host's if it has no master. */
export async function addMasterTops(context: Context, selection: Assigned): Promise<void> {
  const { master, config, grains } = context;
  const tops = master
    ? await master.ask('masterTops', {
        grains: encode(await grains.current()),
        saltenv: config.saltenv,
      })
    : await runTops(context);
  for (const [saltenv, external] of tops) {
    const listed = selection.get(saltenv) ?? [];
    const [first, second] = config.master_tops_first ? [external, listed] : [listed, external];
    selection.set(saltenv, [...first, ...second.filter((sls) => !first.includes(sls))]);
  }
}
