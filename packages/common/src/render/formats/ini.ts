import { BrineError } from '../../errors/error.ts';
import { SourceError } from '../../errors/source-error.ts';
import { str } from '../../values/repr.ts';
import { Dict, typeName, type Value } from '../../values/value.ts';

const DEFAULTS = 'DEFAULT';
const MAX_SUBSTITUTION_DEPTH = 10;
const MAX_VALUE_LENGTH = 2 ** 20;

type Section = Map<string, string>;

/** The options of Python's `ConfigParser`, by its names. */
export interface IniOptions {
  readonly defaults: Dict | undefined;
  /** Whether a repeated section or option is an error. Otherwise the last value counts. */
  readonly strict: boolean;
  readonly delimiters: readonly string[];
  readonly comment_prefixes: readonly string[];
  readonly inline_comment_prefixes: readonly string[];
  /** With null, `%` is plain text. */
  readonly interpolation: null | undefined;
}

function sectionText(name: Value, options: Value): string {
  if (!(options instanceof Dict)) {
    throw new BrineError(`the section '${str(name)}' must be a mapping, not ${typeName(options)}`);
  }
  const lines = new Map<string, string>();
  for (const [option, value] of options) {
    const key = str(option).toLowerCase();
    if (value === null) throw new BrineError(`the option '${key}' has no value`);
    lines.set(key, `${key} = ${str(value).replaceAll('\n', '\n\t')}\n`);
  }
  return name === DEFAULTS && lines.size === 0
    ? ''
    : `[${str(name)}]\n${[...lines.values()].join('')}\n`;
}

/** A mapping of sections as Python's `configparser` writes it. */
export function dumpIni(value: Value, defaults = new Dict()): string {
  if (!(value instanceof Dict)) throw new BrineError('it takes a mapping of sections');
  const sections = new Dict([[DEFAULTS, defaults], ...value]);
  const own = value.get(DEFAULTS);
  if (own instanceof Dict) sections.set(DEFAULTS, new Dict([...defaults, ...own]));
  return Array.from(sections, ([name, options]) => sectionText(name, options)).join('');
}

/** A comment within a line starts at its first word, or after white space. */
function withoutComment(line: string, prefixes: readonly string[]): string {
  if (prefixes.length === 0) return line;
  for (const { index } of line.matchAll(/(?<!\S)\S/g)) {
    if (prefixes.some((prefix) => line.startsWith(prefix, index)))
      return line.slice(0, index).trimEnd();
  }
  return line;
}

/** The text on each side of the first delimiter. Empty if there is none. */
function splitOption(line: string, delimiters: readonly string[]): string[] {
  const [first] = delimiters
    .filter((delimiter) => line.includes(delimiter))
    .sort((a, b) => line.indexOf(a) - line.indexOf(b));
  if (first === undefined) return [];
  const at = line.indexOf(first);
  return [line.slice(0, at).trim(), line.slice(at + first.length).trim()];
}

function readSections(text: string, file: string, options: IniOptions): Map<string, Section> {
  const sections = new Map<string, Section>();
  let section: Section | undefined;
  let open: { key: string; indent: number } | undefined;
  for (const [i, source] of text.split(/\r?\n/).entries()) {
    const fault = (reason: string): Error => new SourceError(reason, { file, line: i + 1, source });
    const whole = source.trim();
    const line = withoutComment(whole, options.inline_comment_prefixes);
    const indent = source.search(/\S/);
    if (options.comment_prefixes.some((prefix) => whole.startsWith(prefix))) continue;
    if (whole && !line) continue;
    if (section && open && (line === '' || indent > open.indent)) {
      section.set(open.key, `${section.get(open.key)}\n${line}`);
    } else if (/^\[.+\]/.test(line)) {
      const name = line.slice(1, line.lastIndexOf(']'));
      if (options.strict && sections.has(name) && name !== DEFAULTS)
        throw fault('the section appears twice');
      section = sections.get(name) ?? new Map();
      sections.set(name, section);
      open = undefined;
    } else if (line !== '') {
      const [key, value = ''] = splitOption(line, options.delimiters);
      if (!section || !key) throw fault(section ? 'expected key = value' : 'expected [section]');
      open = { key: key.toLowerCase(), indent };
      if (options.strict && section.has(open.key)) throw fault('the option appears twice');
      section.set(open.key, value);
    }
  }
  return sections;
}

/** An option's value with `%(other)s` and `%%` replaced. */
function resolve(section: Section, key: string, done: Section, depth = 0): string {
  const raw = section.get(key);
  if (raw === undefined || depth > MAX_SUBSTITUTION_DEPTH) {
    throw new BrineError(`cannot resolve %(${key})s`);
  }
  const value =
    done.get(key) ??
    raw
      .trimEnd()
      .replace(/%%|%\(([^()]+)\)s/g, (_, name?: string) =>
        name === undefined ? '%' : resolve(section, name.toLowerCase(), done, depth + 1),
      );
  if (value.length > Math.max(raw.length, MAX_VALUE_LENGTH)) {
    throw new BrineError(`'${key}' expands to over ${MAX_VALUE_LENGTH} characters`);
  }
  done.set(key, value);
  return value;
}

/** Sections as `configparser` reads them: each holds the options of `[DEFAULT]` too. */
export function loadIni(text: string, label: string, options: IniOptions): Dict {
  const sections = readSections(text, label, options);
  const defaults = Array.from(options.defaults ?? [], ([key, value]): [string, string] => [
    str(key).toLowerCase(),
    str(value),
  ]);
  const result = new Dict();
  for (const [name, own] of sections) {
    if (name === DEFAULTS) continue;
    const all = new Map([...defaults, ...(sections.get(DEFAULTS) ?? []), ...own]);
    const done: Section = new Map();
    const values = Array.from(all, ([key, raw]): [string, string] => [
      key,
      options.interpolation === null ? raw.trimEnd() : resolve(all, key, done),
    ]);
    result.set(name, new Dict(values));
  }
  return result;
}
