import { BrineError } from '../../errors/error.ts';
import { SourceError } from '../../errors/source-error.ts';
import { str } from '../../values/repr.ts';
import { Dict, typeName, type Value } from '../../values/value.ts';

const DEFAULTS = 'DEFAULT';
const MAX_SUBSTITUTION_DEPTH = 10;
const MAX_VALUE_LENGTH = 2 ** 20;

type Section = Map<string, string>;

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
export function dumpIni(value: Value): string {
  if (!(value instanceof Dict)) throw new BrineError('it takes a mapping of sections');
  const sections = new Dict([[DEFAULTS, new Dict()], ...value]);
  return Array.from(sections, ([name, options]) => sectionText(name, options)).join('');
}

function readSections(text: string, file: string): Map<string, Section> {
  const sections = new Map<string, Section>();
  let section: Section | undefined;
  let open: { key: string; indent: number } | undefined;
  for (const [i, source] of text.split(/\r?\n/).entries()) {
    const fault = (reason: string): Error => new SourceError(reason, { file, line: i + 1, source });
    const line = source.trim();
    const indent = source.search(/\S/);
    if (/^[#;]/.test(line)) continue;
    if (section && open && (line === '' || indent > open.indent)) {
      section.set(open.key, `${section.get(open.key)}\n${line}`);
    } else if (/^\[.+\]/.test(line)) {
      const name = line.slice(1, line.lastIndexOf(']'));
      if (sections.has(name) && name !== DEFAULTS) throw fault('the section appears twice');
      section = sections.get(name) ?? new Map();
      sections.set(name, section);
      open = undefined;
    } else if (line !== '') {
      const split = line.search(/[=:]/);
      if (!section || split < 1)
        throw fault(section ? 'expected key = value' : 'expected [section]');
      open = { key: line.slice(0, split).trim().toLowerCase(), indent };
      if (section.has(open.key)) throw fault('the option appears twice');
      section.set(open.key, line.slice(split + 1).trim());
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
export function loadIni(text: string, label: string): Dict {
  const sections = readSections(text, label);
  const result = new Dict();
  for (const [name, own] of sections) {
    if (name === DEFAULTS) continue;
    const all = new Map([...(sections.get(DEFAULTS) ?? []), ...own]);
    const done: Section = new Map();
    result.set(name, new Dict(Array.from(all.keys(), (key) => [key, resolve(all, key, done)])));
  }
  return result;
}
