import { SourceError } from '../../errors/source-error.ts';
import { dumpJson, type JsonOptions } from '../../json/dump.ts';
import { loadJson } from '../../json/load.ts';
import { decode } from '../../python/encodings.ts';
import { asDict, asInteger, asText, wrongType } from '../../python/expect.ts';
import { checkLimit } from '../../python/limits.ts';
import { unpack } from '../../python/sequences.ts';
import { checkExtent, show } from '../../python/show.ts';
import { type Builtin, type Builtins, define } from '../../python/signature.ts';
import { repeat } from '../../python/text.ts';
import { Undefined, UndefinedError } from '../../python/undefined.ts';
import { encodeBase64Lines } from '../../text/base64.ts';
import { deepCopy } from '../../values/copy.ts';
import { pretty } from '../../values/pretty.ts';
import { Dict, truthy, type Value } from '../../values/value.ts';
import { dumpYaml } from '../../yaml/dump.ts';
import { loadYaml } from '../../yaml/load.ts';
import { escaped } from '../../yaml/scalar-style.ts';
import { Module } from '../runtime/module.ts';
import { TextCache } from '../text-cache.ts';
import { toXml } from './xml.ts';

/** Each SLS of a formula loads the same defaults again. Templates get only copies. */
const documents = new TextCache<Value>(2_000_000);

/** A filter that parses text. If a template printed that text, a fault is placed in the template. */
function loader(parse: (text: string, label: string) => Value): Builtin {
  return define('', function (value) {
    const isModule = value instanceof Module;
    const text =
      value instanceof Uint8Array ? decode(value) : isModule ? value.text() : asText(value);
    try {
      return parse(text, 'the loaded text');
    } catch (error) {
      const output = isModule ? value.output : this.outputOf(text);
      if (!(error instanceof SourceError)) throw error;
      const { line = 1, source, column, length } = error.place;
      const place = output?.placeOfLine(line);
      if (!place) throw error;
      throw new SourceError(
        error.reason,
        place.source === source ? { ...place, column, length } : place,
      );
    }
  });
}

function toYaml(value: Value, flowStyle: Value): string {
  if (value instanceof Undefined) {
    // Salt writes NULL here, so a tree may have relied on it.
    const { message, origin } = value.error();
    throw new UndefinedError(`${message}; to write null for it, add '| default(none)'`, origin);
  }
  return dumpYaml(checkExtent(value), {
    flowStyle: flowStyle === null ? null : truthy(flowStyle),
  }).trim();
}

function toJson(value: Value, indent: Value, options: JsonOptions): string {
  const step =
    indent === null || typeof indent === 'string' ? indent : repeat(' ', asInteger(indent));
  const text = dumpJson(checkExtent(value), { ...options, indent: step });
  checkLimit('text', text.length);
  return text;
}

function separatorsOf(value: Value): JsonOptions['separators'] {
  if (value === null) return null;
  const [comma = null, colon = null] = unpack(value, 2);
  return [asText(comma), asText(colon)];
}

const doubleQuoted = (text: string): string => `"${escaped(text, false)}"`;

function yamlScalar(value: Value): string {
  if (typeof value === 'string') return doubleQuoted(value);
  if (value instanceof Dict || Array.isArray(value)) throw wrongType('a scalar', value);
  if (value instanceof Uint8Array) return encodeBase64Lines(value);
  return toYaml(value, true);
}

const prettyPrint = define('', (value) =>
  value instanceof Undefined ? value.text() : pretty(checkExtent(value)),
);

export const SERIALIZER_FILTERS: Builtins = {
  load_yaml: loader((text, label) =>
    deepCopy(documents.get(text, () => loadYaml(text, label, { binaryAsText: true }))),
  ),
  load_json: loader(loadJson),
  load_text: define('', (value) => (value instanceof Module ? value.text() : value)),
  yaml: define('flow_style?', (value, flowStyle = true) => toYaml(value, flowStyle)),
  dict_to_sls_yaml_params: define('flow_style?', (value, flowStyle = false) =>
    toYaml(
      Array.from(asDict(value), (entry) => new Dict([entry])),
      flowStyle,
    ),
  ),
  json: define('sort_keys? indent?', (value, sortKeys = true, indent = null) =>
    toJson(value, indent, { sortKeys: truthy(sortKeys) }),
  ),
  tojson: define(
    'indent? sort_keys? ensure_ascii? separators?',
    (value, indent = null, sortKeys = false, ensureAscii = true, separators = null) =>
      toJson(value, indent, {
        sortKeys: truthy(sortKeys),
        ensureAscii: truthy(ensureAscii),
        separators: separatorsOf(separators),
      }).replace(/[<>&']/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`),
  ),
  xml: define('', toXml),
  python: prettyPrint,
  pprint: prettyPrint,
  yaml_encode: define('', yamlScalar),
  yaml_dquote: define('', (value) => doubleQuoted(show(value))),
  // In single quotes, a lone line break would read back as a space.
  yaml_squote: define(
    '',
    (value) => `'${show(value).replaceAll("'", "''").replace(/\n+/g, '\n$&')}'`,
  ),
};
