import * as z from 'zod';
import { BrineError } from '../errors/error.ts';
import { didYouMean } from '../errors/suggest.ts';
import { dumpJson } from '../json/dump.ts';
import { loadJson } from '../json/load.ts';
import {
  BadArguments,
  bindArguments,
  unsupported,
  type Arguments,
  type Parameters,
} from '../registry/bind-arguments.ts';
import { pretty } from '../values/pretty.ts';
import { flag, mapping, oneOrMany, whole } from '../values/schemas.ts';
import { Dict, type Value } from '../values/value.ts';
import { dumpYaml } from '../yaml/dump.ts';
import { loadYaml } from '../yaml/load.ts';
import { dumpIni, loadIni } from './formats/ini.ts';
import { dumpToml } from './formats/toml.ts';

interface Serializer {
  readonly write?: (value: Value, options: Dict) => string;
  readonly read?: (text: string, label: string, options: Dict) => Value;
}

function bindOptions<P extends Parameters>(
  role: string,
  parameters: P,
  options: Dict,
): Arguments<P> {
  const { values, unknown } = bindArguments(parameters, [], options);
  const [stray] = unknown;
  if (stray === undefined) return values;
  const hint = didYouMean(stray, Object.keys(parameters));
  throw new BadArguments(`the ${role} has no option '${stray}'${hint}`);
}

function writer<P extends Parameters>(
  parameters: P,
  write: (value: Value, options: Arguments<P>) => string,
): Serializer['write'] {
  return (value, options) => write(value, bindOptions('serializer', parameters, options));
}

function reader<P extends Parameters>(
  parameters: P,
  read: (text: string, label: string, options: Arguments<P>) => Value,
): Serializer['read'] {
  return (text, label, options) =>
    read(text, label, bindOptions('deserializer', parameters, options));
}

const writeYaml = writer(
  {
    default_flow_style: flag.nullish(),
    default_style: z.enum(['', "'", '"', '|']).optional(),
    indent: whole.optional(),
    width: whole.optional(),
    allow_unicode: flag.default(false),
    sort_keys: flag.default(true),
    explicit_start: flag.optional(),
    // Salt cuts the end marker off again.
    explicit_end: flag.optional(),
    canonical: unsupported,
  },
  (value, options) =>
    dumpYaml(value, {
      flowStyle: options.default_flow_style,
      scalarStyle: options.default_style,
      indent: options.indent,
      width: options.width,
      allowUnicode: options.allow_unicode,
      sortKeys: options.sort_keys,
      explicitStart: options.explicit_start,
    }).replace(/\n(?:\.\.\.\n)?$/, ''),
);

const writeJson = writer(
  {
    indent: z.union([z.int(), z.string()]).optional(),
    sort_keys: flag.optional(),
    ensure_ascii: flag.optional(),
    separators: z.tuple([z.string(), z.string()]).optional(),
  },
  (value, { indent, separators, sort_keys: sortKeys, ensure_ascii: ensureAscii }) =>
    dumpJson(value, { indent, separators, sortKeys, ensureAscii }),
);

const writePython = writer(
  { indent: whole.optional(), width: whole.optional(), sort_dicts: flag.optional() },
  // Salt passes the data through JSON first, which makes every key text.
  (value, { indent, width, sort_dicts: sortKeys }) =>
    pretty(loadJson(dumpJson(value), 'the data'), { indent, width, sortKeys }),
);

const marks = oneOrMany(z.string().min(1));

const writeIni = writer({ defaults: mapping.optional() }, (value, { defaults }) =>
  dumpIni(value, defaults),
);

const readIni = reader(
  {
    defaults: mapping.optional(),
    strict: flag.default(true),
    delimiters: marks.default(['=', ':']),
    comment_prefixes: marks.default(['#', ';']),
    inline_comment_prefixes: marks.default([]),
    interpolation: z.null('expected null, which turns it off').optional(),
  },
  loadIni,
);

const readYaml = reader({}, (text, at) => loadYaml(text, at, { dialect: 'standard' }));
const readYamlex = reader({}, (text, at) =>
  loadYaml(text, at, { dialect: 'yamlex', ordered: true }),
);

const SERIALIZERS = new Map<string, Serializer>([
  ['yaml', { write: writeYaml, read: readYaml }],
  ['yamlex', { read: readYamlex }],
  ['json', { write: writeJson, read: reader({}, loadJson) }],
  ['python', { write: writePython }],
  ['configparser', { write: writeIni, read: readIni }],
  ['toml', { write: writer({}, dumpToml) }],
]);

function lacking(name: string, ability: string): BrineError {
  return new BrineError(
    SERIALIZERS.has(name)
      ? `Serializer '${name}' does not implement ${ability}.`
      : `Serializer '${name}' not found.${didYouMean(name, SERIALIZERS.keys())}`,
  );
}

/** The text that Salt's serializer of this name writes. `options` are its keywords. */
export function serialize(name: string, value: Value, options = new Dict()): string {
  const write = SERIALIZERS.get(name)?.write;
  if (!write) throw lacking(name, 'serialize');
  return write(value, options);
}

export function deserialize(
  name: string,
  text: string,
  label: string,
  options = new Dict(),
): Value {
  const read = SERIALIZERS.get(name)?.read;
  if (!read) throw lacking(name, 'deserialize');
  return read(text, label, options);
}
