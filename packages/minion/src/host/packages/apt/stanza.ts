// The deb822 style of sources.list(5). A stanza stands for an entry for each type, URI and suite.
import { fromRaw, toRaw } from '../../files/edit/text-file.ts';
import { nameOf, wordsIn, type Source } from './source.ts';

/** The value of `signed-by` when the stanza holds the key itself, which no one-line entry can. */
export const EMBEDDED_KEY = '(embedded)';

const ABBREVIATED = new Map([
  ['arch', 'Architectures'],
  ['lang', 'Languages'],
  ['target', 'Targets'],
]);

/** The fields that say which entries there are. apt ignores those that start with `X-`. */
const NOT_OPTIONS = /^(types|uris|suites|components|enabled|x-.*|description)$/;

/** `Architectures-Add` for `arch+`, and `Signed-By` for `signed-by`. */
function fieldFor(option: string): string {
  const [, name = '', sign] = /^(.*?)([+-]?)$/.exec(option) ?? [];
  const field = ABBREVIATED.get(name) ?? name.replace(/\b\w/g, (first) => first.toUpperCase());
  return sign ? `${field}-${sign === '+' ? 'Add' : 'Remove'}` : field;
}

function optionFor(field: string): string {
  const [, name = '', change] = /^(.*?)(?:-(add|remove))?$/.exec(field) ?? [];
  const short = [...ABBREVIATED].find(([, long]) => long.toLowerCase() === name)?.[0] ?? name;
  return change ? short + (change === 'add' ? '+' : '-') : short;
}

const isComment = (line: string): boolean => line.startsWith('#');

interface Field {
  readonly words: string[];
  /** The indexes of its first line and continuation lines. Comments may lie between. */
  readonly at: number[];
}

/** The fields of a stanza, by lower-case name. */
function parseFields(lines: readonly string[]): Map<string, Field> {
  const fields = new Map<string, Field>();
  let open: Field | undefined;
  for (const [index, line] of lines.map(fromRaw).entries()) {
    if (isComment(line) || !line.trim()) continue;
    const [, name, value = line] = /^([^\s:]+)\s*:(.*)/s.exec(line) ?? [];
    if (name) fields.set(name.toLowerCase(), (open = { words: [], at: [] }));
    open?.words.push(...wordsIn(value));
    open?.at.push(index);
  }
  return fields;
}

export function parseStanza(lines: readonly string[]): Source[] {
  const fields = parseFields(lines);
  const words = (name: string): string[] => fields.get(name)?.words ?? [];
  const options = [...fields.keys()]
    .filter((name) => !NOT_OPTIONS.test(name) && words(name).length > 0)
    .map((name) => {
      const value = words(name).includes('-----BEGIN') ? EMBEDDED_KEY : words(name).join(',');
      return `${optionFor(name)}=${value.replace(/,+/g, ',')}`;
    });
  const above = lines[lines.findIndex((line) => !isComment(line)) - 1] ?? '';
  const common = {
    disabled: /^(no|false|without|off|disable|0)$/i.test(words('enabled').join('')),
    options,
    comps: words('components'),
    comment: fromRaw(above).slice(1).trim(),
  };
  return words('types').flatMap((type) =>
    words('uris').flatMap((uri) => words('suites').map((dist) => ({ ...common, type, uri, dist }))),
  );
}

type Fields = Map<string, string>;

function fieldsOf({ type, uri, dist, comps, options, disabled, comment }: Source): Fields {
  return new Map([
    ['Types', type],
    ['URIs', uri],
    ['Suites', dist],
    ['Components', comps.join(' ')],
    ...options.map((option): [string, string] => {
      const name = nameOf(option);
      return [fieldFor(name), option.slice(name.length + 1).replaceAll(',', ' ')];
    }),
    ['Enabled', disabled ? 'no' : ''],
    ['#', comment],
  ]);
}

/** Merges the stanzas that differ only in the field `name`. */
function joinBy(stanzas: readonly Fields[], name: string): Fields[] {
  const joined = new Map<string, Fields>();
  for (const fields of stanzas) {
    const rest = JSON.stringify([...fields].filter(([key]) => key !== name));
    const first = joined.get(rest);
    if (first) first.set(name, `${first.get(name)} ${fields.get(name)}`);
    else joined.set(rest, fields);
  }
  return [...joined.values()];
}

/** The fewest stanzas that stand for just these entries. */
const stanzasFor = (sources: readonly Source[]): Fields[] =>
  ['Suites', 'URIs', 'Types'].reduce(joinBy, sources.map(fieldsOf));

/** An empty value removes the field. */
function withField(lines: readonly string[], name: string, value: string): string[] {
  if (name === '#') {
    const first = lines.findIndex((line) => !isComment(line));
    return lines.toSpliced(first, 0, ...(value ? [toRaw(`# ${value}`)] : []));
  }
  const { at = [] } = parseFields(lines).get(name.toLowerCase()) ?? {};
  const written = value ? [toRaw(`${name}: ${value}`)] : [];
  if (at.length === 0) return [...lines, ...written];
  return lines.flatMap((line, index) => {
    if (index === at[0]) return written;
    return at.includes(index) ? [] : [line];
  });
}

/**
 * The stanzas for `sources`, each a copy of the stanza `lines` in which only the fields that differ
 * are written anew.
 */
export function formatStanzas(sources: readonly Source[], lines: readonly string[]): string[] {
  const [old = new Map<string, string>()] = stanzasFor(parseStanza(lines));
  const stanzas = stanzasFor(sources).map((fields) =>
    [...new Set([...fields.keys(), ...old.keys()])]
      .filter((name) => (fields.get(name) ?? '') !== (old.get(name) ?? ''))
      .reduce((edited, name) => withField(edited, name, fields.get(name) ?? ''), [...lines]),
  );
  return stanzas.flatMap((stanza, index) => (index > 0 ? ['', ...stanza] : stanza));
}
