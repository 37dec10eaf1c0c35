import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { encode, unmarked } from '@brine/common/python/encodings.ts';
import { str } from '@brine/common/values/repr.ts';
import { Dict, dict, type Value } from '@brine/common/values/value.ts';
import { fromRaw, toRaw } from './files/edit/text-file.ts';
import { StoredLineFile } from './line-file.ts';

export const iniSeparator = z
  .string()
  .regex(/^[^\n\r]+$/, 'expected a separator')
  .default('=')
  .describe("The text between an option's name and its value, such as `:`.");

/** The encoding of names and values. Text that an edit does not touch keeps its bytes. */
export const iniEncoding = z
  .string()
  .refine(
    (name) => ['utf8', 'ascii', 'latin1'].includes(unmarked(name)),
    'expected utf-8 or latin-1',
  )
  .optional()
  .describe('The encoding of the names and values, `utf-8` or `latin-1`. Without it, UTF-8.');

export interface IniStyle {
  readonly separator: string;
  /** Writes `a=b`, and not `a = b`. */
  readonly no_spaces?: boolean;
  readonly encoding?: string;
}

/** The section that the options above the first heading lie in. */
export const TOP = '';

/** Lines `start` up to `end`. */
interface Span {
  readonly start: number;
  end: number;
}

interface Option extends Span {
  readonly name: string;
  readonly indent: string;
  value: string;
}

/** A file may open the same section more than once, and set an option more than once. */
interface Section {
  readonly spans: Span[];
  readonly options: Option[];
  /** Options that `#` has turned off. */
  readonly disabled: Option[];
}

const emptySection = (): Section => ({ spans: [], options: [], disabled: [] });
const indentOf = (line: string): string => /^\s*/.exec(line)?.[0] ?? '';

function parseOption(line: string, start: number, separator: string): Option | undefined {
  const text = line.trimStart();
  const at = text.indexOf(separator, 1);
  if (at < 0) return undefined;
  const [name, value] = [text.slice(0, at).trim(), text.slice(at + separator.length).trim()];
  return { name, value, indent: indentOf(line), start, end: start + 1 };
}

function parseSections(lines: readonly string[], separator: string): Map<string, Section> {
  let span: Span = { start: 0, end: 0 };
  let section: Section = { ...emptySection(), spans: [span] };
  let open: Option | undefined;
  const sections = new Map([[TOP, section]]);
  for (const [index, line] of lines.entries()) {
    const heading = /^\[(.+)\](?:\s+[#;].*)?$/.exec(line.trim())?.[1];
    if (line.trim() === '') continue;
    if (heading !== undefined) {
      section = sections.get(heading) ?? emptySection();
      sections.set(heading, section);
      section.spans.push((span = { start: index, end: index }));
      open = undefined;
    } else if (/^\s*[#;]/.test(line)) {
      const option = parseOption(line.replace(/^#+/, ''), index, separator);
      if (option) section.disabled.push({ ...option, indent: '' });
    } else if (open && indentOf(line).length > open.indent.length) {
      open.value += `\n${line.trimEnd()}`;
      open.end = index + 1;
    } else {
      open = parseOption(line, index, separator);
      if (open) section.options.push(open);
    }
    span.end = index + 1;
  }
  return sections;
}

/** An INI file. An edit rewrites only the lines that it changes, and is in memory until `save`. */
export class IniFile extends StoredLineFile {
  #parsed: Map<string, Section> | undefined;

  constructor(
    path: string,
    private readonly style: IniStyle,
  ) {
    super(path);
  }

  get #isLatin1(): boolean {
    return unmarked(this.style.encoding ?? 'utf-8') === 'latin1';
  }

  /** What is written between a name and its value. */
  get #joint(): string {
    const { separator, no_spaces } = this.style;
    return no_spaces || separator === ' ' ? separator : ` ${separator} `;
  }

  #raw(text: string): string {
    return this.#isLatin1 ? Buffer.from(encode(text, 'latin-1')).toString('latin1') : toRaw(text);
  }

  get #sections(): Map<string, Section> {
    return (this.#parsed ??= parseSections(
      this.#isLatin1 ? this.lines : this.lines.map(fromRaw),
      this.style.separator,
    ));
  }

  #splice({ start, end }: Span, text?: string): void {
    this.lines.splice(
      start,
      end - start,
      ...(text === undefined ? [] : this.#raw(text).split('\n')),
    );
    this.#parsed = undefined;
  }

  #occurrences(section: string, name: string): Option[] {
    return this.#sections.get(section)?.options.filter((option) => option.name === name) ?? [];
  }

  sectionNames(): string[] {
    return [...this.#sections.keys()].filter((name) => name !== TOP);
  }

  /** A section's options; undefined if there is no such section. */
  section(name: string): Dict | undefined {
    const options = this.#sections.get(name)?.options;
    return options && new Dict(options.map((option) => [option.name, option.value]));
  }

  get(section: string, name: string): string | undefined {
    return this.#occurrences(section, name).at(-1)?.value;
  }

  /** Gives the value that the option had. */
  remove(section: string, name: string): string | undefined {
    const found = this.#occurrences(section, name);
    for (const option of found.toReversed()) this.#splice(option);
    return found.at(-1)?.value;
  }

  /** Gives the options that the section had. */
  removeSection(name: string): Dict | undefined {
    if (name === TOP) return undefined;
    const options = this.section(name);
    for (const span of this.#sections.get(name)?.spans.toReversed() ?? []) {
      this.#splice({ ...span, start: span.start - Number(this.lines[span.start - 1] === '') });
    }
    return options;
  }

  #addSection(name: string): void {
    const end = this.lines.length;
    this.#splice({ start: end, end }, `${this.lines.at(-1)?.trim() ? '\n' : ''}[${name}]`);
    if (!this.#sections.has(name))
      throw new BrineError(`'${name}' cannot be the name of a section`);
  }

  /** A new option takes the place of its disabled form, or else goes at its section's end. */
  #set(sectionName: string, name: string, value: string): void {
    const { spans, options, disabled } = this.#sections.get(sectionName) ?? emptySection();
    const [first, ...repeats] = this.#occurrences(sectionName, name);
    const end = spans.at(-1)?.end ?? 0;
    const place = first ?? disabled.find((option) => option.name === name) ?? { start: end, end };
    const indent = (first ?? options.at(-1))?.indent ?? '';
    for (const repeat of repeats.toReversed()) this.#splice(repeat);
    this.#splice(place, indent + name + this.#joint + value);
    if (this.get(sectionName, name) === value) return;
    throw new BrineError(
      `The option '${name}' would not read back as written. Its name cannot hold the separator, and a value's later lines must be indented.`,
    );
  }

  #setOptions(section: string, options: Dict): Dict {
    const changes = new Dict();
    for (const [key, given] of options) {
      if (given instanceof Dict)
        throw new BrineError(`The option '${str(key)}' cannot be a mapping`);
      const after = str(given)
        .replace(/^[ \t]+/, '')
        .trimEnd();
      const before = this.get(section, str(key)) ?? null;
      if (before === after) continue;
      this.#set(section, str(key), after);
      changes.set(key, dict({ before, after }));
    }
    return changes;
  }

  #update(name: Value, body: Value): Value | undefined {
    if (!(body instanceof Dict)) return this.#setOptions(TOP, new Dict([[name, body]])).get(name);
    const isNew = !this.#sections.has(str(name));
    if (isNew) this.#addSection(str(name));
    const changes = this.#setOptions(str(name), body);
    if (isNew) return dict({ before: null, after: this.section(str(name)) });
    return changes.size > 0 ? changes : undefined;
  }

  /** Sets each mapping as a section and each other value as an option at the top. Gives the changes. */
  update(sections: Dict): Dict {
    const changes = new Dict();
    for (const [name, body] of sections) {
      const changed = this.#update(name, body);
      if (changed !== undefined) changes.set(name, changed);
    }
    return changes;
  }
}
