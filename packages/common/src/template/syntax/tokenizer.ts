import lexer, { type Token } from 'nunjucks/src/lexer.js';
import { SourceError } from '../../errors/source-error.ts';
import type { TemplateText } from '../../python/template-text.ts';
import { SPACE, trimEnd, unicodePattern } from '../../python/text.ts';
import { remembered } from '../../values/remember.ts';
import { HEADER, type Syntax } from './options.ts';

type Tag = 'block' | 'variable' | 'line';

const SPACES = new RegExp(`${SPACE}+`, 'y');
const DIGITS = String.raw`\d+(?:_\d+)*`;
const CODE: readonly (readonly [type: string, pattern: RegExp])[] = [
  ['symbol', /[A-Za-z_]\w*(?![\w\x80-\uffff])/y],
  ['operator', /\/\/|\*\*|[=!<>]=|[-+/*%~[\](){}<>=.:|,]/y],
  ['string', /'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"/sy],
  ['float', new RegExp(`(?<!\\.)${DIGITS}(?:(?:\\.${DIGITS})?e[-+]?${DIGITS}|\\.${DIGITS})`, 'iy')],
  ['int', /0b(?:_?[01])+|0o(?:_?[0-7])+|0x(?:_?[\da-f])+|[1-9](?:_?\d)*|0(?:_?0)*/iy],
];
const CLOSERS: Readonly<Record<string, string>> = { '(': ')', '[': ']', '{': '}' };

const literally = (text: string): string => text.replace(/[^\w\s]/g, '\\$&');

interface Patterns extends Record<Tag, RegExp> {
  readonly opener: RegExp;
  readonly commentEnd: RegExp;
  readonly raw: RegExp;
  readonly rawEnd: RegExp;
}

function patternsFor(syntax: Syntax): Patterns {
  const openers = [
    ['comment', syntax.comment_start_string, ''],
    ['block', syntax.block_start_string, ''],
    ['variable', syntax.variable_start_string, ''],
    ['line', syntax.line_statement_prefix, '(?<=^|\\n)[ \\t\\v]*'],
    ['lineComment', syntax.line_comment_prefix, '(?<=^|\\n|\\S)[^\\S\\n]*'],
  ] as const;
  const opener = openers
    .filter(([, text]) => text !== '')
    .sort((a, b) => b[1].length - a[1].length)
    .map(([name, text, before]) => `(?<${name}>${before}${literally(text)})`);
  const trimming = (end: string): string => `-${literally(end)}${SPACE}*|${literally(end)}`;
  const closing = (end: string): string =>
    `\\+${literally(end)}|${trimming(end)}${syntax.trim_blocks ? '\\n?' : ''}`;
  const [start, end] = [literally(syntax.block_start_string), syntax.block_end_string];
  return {
    opener: new RegExp(`(?:${opener.join('|')})(?<sign>[-+]?)`, 'g'),
    block: new RegExp(closing(end), 'y'),
    variable: new RegExp(trimming(syntax.variable_end_string), 'y'),
    line: /\s*(?:\n|$)/y,
    commentEnd: new RegExp(closing(syntax.comment_end_string), 'g'),
    raw: new RegExp(`\\s*raw\\s*(?:${trimming(end)})`, 'y'),
    rawEnd: new RegExp(`${start}(?<sign>[-+]?)\\s*endraw\\s*(?:${closing(end)})`, 'g'),
  };
}

const patterns = new WeakMap<Syntax, Patterns>();

/** Jinja's tokens. Comments, raw blocks and whitespace control end here; the parser sees none. */
export class Tokenizer extends lexer.lex('').constructor {
  readonly #patterns: Patterns;
  readonly #queue: Token[] = [];
  readonly #brackets: Token[] = [];
  #open: { readonly tag: Tag; readonly at: number } | undefined;

  constructor(
    private readonly source: TemplateText,
    private readonly syntax: Syntax,
  ) {
    const dropNewline = !syntax.keep_trailing_newline && source.text.endsWith('\n');
    super(dropNewline ? source.text.slice(0, -1) : source.text);
    this.#patterns = remembered(patterns, syntax, () => patternsFor(syntax));
    if (syntax.hasHeader) this.#skipHeader();
  }

  #skipHeader(): void {
    const [header = '', shebang] = HEADER.exec(this.str) ?? [];
    if (shebang) {
      this.#queue.push({ type: 'data', value: this.#withNewlines(shebang), lineno: 0, colno: 0 });
    }
    this.index = header.length;
  }

  override nextToken(): Token | null {
    while (this.#queue.length === 0) {
      if (this.#open) return this.#codeToken(this.#open.tag, this.#open.at);
      if (this.isFinished()) return null;
      this.#readToNextTag();
    }
    return this.#queue.shift() ?? null;
  }

  #fail(reason: string, at: number): never {
    throw new SourceError(reason, this.source.excerpt(at));
  }

  #take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.index;
    const match = pattern.exec(this.str);
    if (match) this.index = pattern.lastIndex;
    return match;
  }

  /** Queues the text from `start` up to a tag, less the whitespace that the tag strips. */
  #queueData(start: number, tag: RegExpExecArray | null): void {
    let text = this.str.slice(start, tag?.index);
    const sign = tag?.groups?.sign;
    if (sign === '-') text = trimEnd(text);
    else if (sign === '' && this.syntax.lstrip_blocks && !tag?.groups?.variable) {
      const lineStart = text.lastIndexOf('\n') + 1;
      const opensLine = lineStart > 0 || start === 0 || this.str[start - 1] === '\n';
      if (opensLine && trimEnd(text.slice(lineStart)) === '') text = text.slice(0, lineStart);
    }
    const value = this.#withNewlines(text);
    if (value !== '') this.#queue.push({ type: 'data', value, lineno: 0, colno: start });
  }

  #withNewlines(text: string): string {
    const newline = this.syntax.newline_sequence;
    return newline === '\n' ? text : text.replaceAll('\n', newline);
  }

  #readToNextTag(): void {
    const start = this.index;
    const opener = this.#take(this.#patterns.opener);
    this.#queueData(start, opener);
    if (!opener?.groups) {
      this.index = this.str.length;
      return;
    }
    const { groups, index: at } = opener;
    if (groups.comment) {
      if (!this.#take(this.#patterns.commentEnd)) this.#fail('this comment is never closed', at);
    } else if (groups.lineComment) {
      this.#take(/[^\n]*/y);
    } else if (groups.block && this.#take(this.#patterns.raw)) {
      if (this.isFinished()) return;
      const rawStart = this.index;
      const end = this.#take(this.#patterns.rawEnd) ?? this.#fail("'raw' has no 'endraw'", at);
      this.#queueData(rawStart, end);
    } else {
      this.#open = { tag: groups.variable ? 'variable' : groups.block ? 'block' : 'line', at };
      const type = groups.variable ? 'variable-start' : 'block-start';
      this.#queue.push({ type, value: '', lineno: 0, colno: at });
    }
  }

  #codeToken(tag: Tag, openedAt: number): Token {
    let colno: number;
    do {
      colno = this.index;
      if (this.#brackets.length === 0 && this.#take(this.#patterns[tag])) {
        this.#open = undefined;
        const type = tag === 'variable' ? 'variable-end' : 'block-end';
        return { type, value: '', lineno: 0, colno };
      }
    } while (this.#take(SPACES));
    if (this.isFinished()) {
      const bracket = this.#brackets.at(-1);
      const what = bracket ? `'${bracket.value}'` : 'tag';
      this.#fail(`this ${what} is never closed`, bracket?.colno ?? openedAt);
    }
    for (const [type, pattern] of CODE) {
      const value = this.#take(pattern)?.[0];
      if (value === undefined) continue;
      const token = { type, value: this.#withNewlines(value), lineno: 0, colno };
      if (type === 'operator') this.#balance(token);
      return token;
    }
    const name = this.#take(unicodePattern('[\\p{ID_Start}_]\\p{ID_Continue}*', 'y'))?.[0];
    if (name) return { type: 'symbol', value: name, lineno: 0, colno };
    const character = String.fromCodePoint(this.str.codePointAt(colno) ?? 0);
    const isQuote = character === '"' || character === "'";
    this.#fail(isQuote ? 'this string is never closed' : `unexpected '${character}'`, colno);
  }

  #balance(token: Token): void {
    if (CLOSERS[token.value]) this.#brackets.push(token);
    else if (')]}'.includes(token.value)) {
      const expected = CLOSERS[this.#brackets.pop()?.value ?? ''];
      if (expected === token.value) return;
      const hint = expected ? `, expected '${expected}'` : '';
      this.#fail(`unexpected '${token.value}'${hint}`, token.colno);
    }
  }
}
