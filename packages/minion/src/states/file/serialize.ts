import { readFileSync } from 'node:fs';
import { BrineError } from '@brine/common/errors/error.ts';
import { formatPlace, SourceError } from '@brine/common/errors/source-error.ts';
import { readText } from '@brine/common/files/read-text.ts';
import { decode } from '@brine/common/python/encodings.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { deserialize, serialize as serializeData } from '@brine/common/render/serializers.ts';
import { equals } from '@brine/common/values/compare.ts';
import { merge } from '@brine/common/values/merge.ts';
import { str } from '@brine/common/values/repr.ts';
import { anyValue, flag, mapping, oneOrMany } from '@brine/common/values/schemas.ts';
import { traverse } from '@brine/common/values/traverse.ts';
import { Dict, dict, truthy, tuple, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { defineState, unchanged } from '../../define/define-state.ts';
import { Wanted } from '../../host/files/owner.ts';
import { anyPath, encodingParameters, optionalMode } from '../../host/files/parameters.ts';
import { isFile } from '../../host/files/status.ts';
import { optionalName } from '../../host/parameters.ts';
import { encodeText } from './contents.ts';
import { ownerOf, ownerParameters, requireAbsolute, writeParameters } from './parameters.ts';
import { planWholeFile, standInFor } from './whole-file.ts';

const parameters = {
  name: anyPath.describe('The absolute path of the file.'),
  dataset: anyValue.optional().describe('The data to write, usually a mapping.'),
  dataset_pillar: optionalName.describe(
    'The pillar key that holds the data, such as `app:settings`, in place of `dataset`.',
  ),
  serializer: optionalName.describe(
    'The format to write: `yaml`, `json`, `toml`, `configparser` (INI) or `python`. Without it, `yaml`.',
  ),
  formatter: optionalName.describe('An old name for `serializer`.'),
  serializer_opts: oneOrMany(mapping)
    .default([])
    .describe(
      'Options for the format, such as `indent: 4`. Unless they say otherwise, JSON is indented by 2 with its keys sorted, and YAML is in block style.',
    ),
  deserializer_opts: oneOrMany(mapping)
    .default([])
    .describe(
      'Options for reading the old file with `merge_if_exists`. Every format takes `encoding`. `configparser` also takes `defaults`, `strict`, `delimiters`, `comment_prefixes`, `inline_comment_prefixes` and `interpolation: null`.',
    ),
  merge_if_exists: flag
    .default(false)
    .describe(
      'Merge the data into the mapping that the file already holds, at every depth, rather than replace it. Brine cannot merge into `toml` or `python`.',
    ),
  create: flag
    .default(true)
    .describe('With False, a missing file is left missing, and the state succeeds.'),
  mode: optionalMode.describe(
    "The mode that the file should have, such as `'0644'`. Without it, an existing file keeps its mode.",
  ),
  ...ownerParameters,
  ...writeParameters,
  ...encodingParameters,
};

type Serialize = Arguments<typeof parameters>;

async function findDataset(
  { dataset = null, dataset_pillar }: Serialize,
  context: Context,
): Promise<Value> {
  if (dataset_pillar === undefined) {
    if (dataset === null)
      throw new BrineError("Neither 'dataset' nor 'dataset_pillar' was defined");
    return dataset;
  }
  if (truthy(dataset))
    throw new BrineError("Only one of 'dataset' and 'dataset_pillar' is permitted");
  const found = traverse(await context.pillar.current(), dataset_pillar) ?? null;
  if (found === null) throw new BrineError(`Pillar ${dataset_pillar} does not exist`);
  return found;
}

function optionsFor(format: string, args: Serialize): Dict {
  const usual = new Map([
    ['yaml', dict({ default_flow_style: false })],
    ['json', dict({ indent: 2, separators: tuple([',', ': ']), sort_keys: true })],
  ]);
  return new Dict(
    [usual.get(format), ...args.serializer_opts].flatMap((options) => [...(options ?? [])]),
  );
}

/** The old and new value of each key that a merge sets. */
function differences(old: Dict, merged: Dict): Dict {
  const found = new Dict();
  for (const [key, value] of merged) {
    const was = old.get(key);
    if (was !== undefined && equals(was, value)) continue;
    const nested = was instanceof Dict && value instanceof Dict;
    found.set(
      key,
      nested
        ? differences(was, value)
        : dict({ new: value, old: was === undefined ? '<_null_>' : was }),
    );
  }
  return found;
}

/** A parse error quotes the file, so with `standIn` only its position is reported. */
function readOld(format: string, args: Serialize, standIn: string | undefined): Value {
  const { name } = args;
  const options = new Dict(args.deserializer_opts.flatMap((given) => [...given]));
  const encoding = options.get('encoding') ?? args.encoding;
  options.delete('encoding');
  const text = encoding ? decode(readFileSync(name), str(encoding)) : readText(name);
  try {
    return text.trim() ? deserialize(format, text, name, options) : null;
  } catch (error) {
    if (!standIn || !(error instanceof SourceError)) throw error;
    throw new BrineError(`${formatPlace(error.place)}: not valid ${format}\n${standIn}`);
  }
}

export const serialize = defineState({
  summary: 'Keep a file that holds the given data as YAML, JSON or another format.',
  args: parameters,
  differences: [
    "A `dataset_pillar` that does not exist fails the state. Salt writes `''`.",
    'With `merge_if_exists`, `show_changes: False` hides the diff. Salt still shows it.',
    'With `merge_if_exists`, the owner and mode are set even if the data is unchanged. Salt skips them.',
  ],
  async plan(args, context) {
    const { name, serializer, formatter } = args;
    if (!args.create && !isFile(name))
      return unchanged(`File ${name} is not present and is not set for creation`);
    requireAbsolute(name);
    if (serializer && formatter)
      throw new BrineError('Only one of serializer and formatter are allowed');
    const format = (serializer ?? formatter ?? 'yaml').toLowerCase();
    const dataset = await findDataset(args, context);
    const file = { ...args, wanted: await Wanted.of({ ...ownerOf(args), mode: args.mode }) };
    const bodyOf = (data: Value): Buffer =>
      encodeText(`${serializeData(format, data, optionsFor(format, args))}\n`, args);
    const standIn = standInFor(file, context);
    if (args.deserializer_opts.length > 0 && !args.merge_if_exists)
      context.warn(
        "The 'deserializer_opts' option is ignored unless merge_if_exists is set to True.",
      );
    const old = args.merge_if_exists && isFile(name) ? readOld(format, args, standIn) : null;
    if (old === null) return planWholeFile({ ...file, body: bodyOf(dataset) }, context);
    if (!(old instanceof Dict && dataset instanceof Dict)) {
      throw new BrineError(`Cannot merge into ${name}: it and the dataset must both be mappings`);
    }
    const merged = merge(old, dataset, 'recurse');
    const body = equals(old, merged) ? undefined : bodyOf(merged);
    const plan = planWholeFile({ ...file, body }, context);
    if (body && !standIn) plan.changes.set('diff', differences(old, merged));
    return plan;
  },
});
