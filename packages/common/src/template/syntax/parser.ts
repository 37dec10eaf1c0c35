import type { Token } from 'nunjucks/src/lexer.js';
import nodes from 'nunjucks/src/nodes.js';
import { didYouMean } from '../../errors/suggest.ts';
import { CONSTANTS, ExpressionParser, noArguments } from './expression-parser.ts';
import type { Body, Expression, Fields, Parameter, Statement, Target } from './nodes.ts';

const FORMATS = ['yaml', 'json', 'text'];

type TagReader = (tag: Token) => Statement;

/** Jinja's tags and Salt's. A reader starts after its tag's name and stops before the last `%}`. */
export class TemplateParser extends ExpressionParser {
  readonly #tags = new Map<string, TagReader>([
    ['if', (tag) => this.#if(tag)],
    ['for', (tag) => this.#for(tag)],
    ['break', ({ colno }) => ({ typename: 'Break', colno })],
    ['continue', ({ colno }) => ({ typename: 'Continue', colno })],
    ['set', (tag) => this.#set(tag)],
    ['do', ({ colno }) => ({ typename: 'Do', colno, value: this.parseExpression() })],
    ['print', ({ colno }) => this.#print(colno)],
    ['with', (tag) => this.#with(tag)],
    ['autoescape', (tag) => this.#autoescape(tag)],
    ['filter', (tag) => new nodes.Output(0, tag.colno, [this.#capture(tag, true)])],
    ['macro', (tag) => this.#macro(tag)],
    ['call', (tag) => this.#callBlock(tag)],
    ['import', () => this.#import()],
    ['from', () => this.#from()],
    ['include', () => this.#include()],
    ['extends', ({ colno }) => ({ typename: 'Extends', colno, template: this.parseInlineIf() })],
    ['block', (tag) => this.#block(tag)],
    ['profile', (tag) => this.#profile(tag)],
    ...FORMATS.flatMap((format): [string, TagReader][] => [
      [`load_${format}`, (tag) => this.#load(tag)],
      [`import_${format}`, () => this.#importData(format)],
    ]),
  ]);

  override parseStatement(): Statement | null {
    if (this.breakOnBlocks?.some((end) => this.sees(end))) return null;
    const tag = this.takeName();
    const read = this.#tags.get(tag.value);
    if (!read) throw this.#unknownTag(tag);
    const statement = this.nested(() => read(tag));
    this.#endTag();
    return statement;
  }

  #unknownTag({ value, colno }: Token): Error {
    const ends = this.breakOnBlocks ?? [];
    const hint = didYouMean(value, [...this.#tags.keys(), ...ends]);
    if (hint || !/^(end|el)/.test(value)) {
      return this.errorAt(colno, `unknown tag '${value}'${hint}`);
    }
    const expected = ends.length > 0 ? `expected '${ends.join("' or '")}'` : 'no block is open';
    return this.errorAt(colno, `unexpected '${value}': ${expected}`);
  }

  #endTag(): void {
    if (!this.skip('block-end')) throw this.expected('the end of the tag');
  }

  /** Reads up to one of `ends`, whose name is then the next token. */
  #bodyUntil(tag: Token, ...ends: string[]): Body {
    this.accept(':');
    this.#endTag();
    const body = this.parseUntilBlocks(...ends);
    if (this.peekToken()) return body;
    throw this.errorAt(tag.colno, `'${tag.value}' is never closed: expected '${ends.at(-1)}'`);
  }

  #body(tag: Token, end = `end${tag.value}`): Body {
    const body = this.#bodyUntil(tag, end);
    this.take();
    return body;
  }

  #variable(): Fields<'Symbol'> {
    const { value, colno } = this.takeName();
    if (CONSTANTS.has(value)) throw this.errorAt(colno, `cannot assign to '${value}'`);
    return new nodes.Symbol(0, colno, value);
  }

  #singleTarget(): Target {
    if (this.accept('(')) {
      const inner = this.nested(() => this.#target());
      this.require(')');
      return inner;
    }
    const variable = this.#variable();
    if (!this.accept('.')) return variable;
    const { value: name, colno } = this.takeName();
    return { typename: 'Field', colno, namespace: variable, name };
  }

  #target(): Target {
    const first = this.#singleTarget();
    if (!this.sees(',')) return first;
    const targets = [first];
    while (this.accept(',') && !['in', ')'].some((end) => this.sees(end))) {
      targets.push(this.#singleTarget());
    }
    return { typename: 'Unpack', colno: first.colno, targets };
  }

  #if(tag: Token): Fields<'If'> {
    const test = this.parseTuple(() => this.parseOr());
    const body = this.#bodyUntil(tag, 'elif', 'else', 'endif');
    const end = this.take().value;
    const rest = end === 'elif' ? this.#if(tag) : end === 'else' ? this.#body(tag) : undefined;
    return new nodes.If(0, tag.colno, test, body, rest);
  }

  #for(tag: Token): Statement {
    const target = this.#target();
    this.require('in');
    const items = this.parseTuple(() => this.parseOr());
    const test = this.accept('if') ? this.parseInlineIf() : undefined;
    const recursive = this.accept('recursive');
    const body = this.#bodyUntil(tag, 'else', 'endfor');
    const otherwise = this.take().value === 'else' ? this.#body(tag) : undefined;
    return { typename: 'For', colno: tag.colno, target, items, test, recursive, body, otherwise };
  }

  #set(tag: Token): Statement {
    const target = this.#target();
    if (this.sees('[')) throw this.error("'set' cannot change an item; use 'do' with update()");
    const value = this.accept('=') ? this.parseExpression() : this.#capture(tag, this.accept('|'));
    return { typename: 'Set', colno: tag.colno, target, value };
  }

  /** A tag's body as text, through the filters that the tag lists before it. */
  #capture(tag: Token, filtered: boolean): Expression {
    const body: Body = { typename: 'NodeList', colno: tag.colno, children: [] };
    const capture = new nodes.Capture(0, tag.colno, body);
    const value = filtered ? this.parseFilters(capture) : capture;
    body.children.push(this.#body(tag));
    return value;
  }

  #commaSeparated<T>(read: () => T): T[] {
    const items: T[] = [];
    if (this.peek().type === 'block-end') return items;
    do items.push(read());
    while (this.accept(','));
    return items;
  }

  #print(at: number): Statement {
    const items = this.#commaSeparated(() => this.parseInlineIf());
    return new nodes.Output(0, at, items);
  }

  #with(tag: Token): Statement {
    const bindings = this.#commaSeparated((): [Target, Expression] => {
      const target = this.#target();
      this.require('=');
      return [target, this.parseInlineIf()];
    });
    return { typename: 'With', colno: tag.colno, bindings, body: this.#body(tag) };
  }

  #autoescape(tag: Token): Statement {
    const enabled = this.parseInlineIf();
    return { typename: 'Autoescape', colno: tag.colno, enabled, body: this.#body(tag) };
  }

  #parameters(): Parameter[] {
    const earlier: Parameter[] = [];
    this.require('(');
    this.listUntil(')', () => {
      const { value: name, colno } = this.#variable();
      const fallback = this.accept('=') ? this.parseInlineIf() : undefined;
      if (earlier.some((other) => other.name === name)) {
        throw this.errorAt(colno, `the parameter '${name}' is named twice`);
      }
      if (!fallback && earlier.at(-1)?.fallback) {
        throw this.errorAt(colno, `'${name}' needs a default, as the parameter before it has one`);
      }
      earlier.push({ name, fallback });
    });
    return earlier;
  }

  #macroBody(tag: Token, name: string, parameters: Parameter[]): Expression {
    return { typename: 'Macro', colno: tag.colno, name, parameters, body: this.#body(tag) };
  }

  #macro(tag: Token): Statement {
    const target = this.#variable();
    const value = this.#macroBody(tag, target.value, this.#parameters());
    return { typename: 'Set', colno: tag.colno, target, value };
  }

  #callBlock(tag: Token): Statement {
    const parameters = this.sees('(') ? this.#parameters() : [];
    const call = this.parseInlineIf();
    if (call.typename !== 'Call') throw this.errorAt(call.colno, 'expected a call, such as m()');
    call.args.keywords.push(['caller', this.#macroBody(tag, 'caller', parameters)]);
    return new nodes.Output(0, tag.colno, [call]);
  }

  #withContext(otherwise: boolean): boolean {
    if (!this.sees('with') && !this.sees('without')) return otherwise;
    const word = this.take().value;
    this.require('context');
    return word === 'with';
  }

  #module(template: Expression): Expression {
    const withContext = this.#withContext(false);
    return { typename: 'Module', colno: template.colno, template, withContext };
  }

  #import(): Fields<'Import'> {
    const template = this.parseInlineIf();
    this.require('as');
    const { value: name, colno } = this.#variable();
    return { typename: 'Import', colno, name, module: this.#module(template) };
  }

  #from(): Statement {
    const template = this.parseInlineIf();
    this.require('import');
    const names: Fields<'FromImport'>['names'] = [];
    do {
      if (this.sees('with') || this.sees('without')) break;
      const { value: name, colno: at } = this.#variable();
      if (name.startsWith('_')) throw this.errorAt(at, 'a name that starts with _ is private');
      names.push({ name, at, as: this.accept('as') ? this.#variable().value : name });
    } while (this.accept(','));
    return { typename: 'FromImport', colno: template.colno, names, module: this.#module(template) };
  }

  #include(): Statement {
    const template = this.parseInlineIf();
    const ignoreMissing = this.accept('ignore');
    if (ignoreMissing) this.require('missing');
    const withContext = this.#withContext(true);
    return { typename: 'Include', colno: template.colno, template, ignoreMissing, withContext };
  }

  #block(tag: Token): Statement {
    const { value: name, colno } = this.takeName();
    const scoped = this.accept('scoped');
    const required = this.accept('required');
    const body = this.#body(tag);
    this.accept(name);
    return { typename: 'Block', colno, name, scoped, required, body };
  }

  /** Salt logs how long the body took; the body renders as if the tag were not there. */
  #profile(tag: Token): Statement {
    this.require('as');
    this.parseInlineIf();
    return this.#body(tag);
  }

  #load(tag: Token): Statement {
    this.require('as');
    const target = this.#target();
    const text = new nodes.Capture(0, tag.colno, this.#body(tag, 'endload'));
    return assignLoaded(target, text, tag.value);
  }

  #importData(format: string): Statement {
    const { name, colno, module } = this.#import();
    return assignLoaded(new nodes.Symbol(0, colno, name), module, `load_${format}`);
  }
}

function assignLoaded(target: Target, text: Expression, filter: string): Statement {
  const { colno } = text;
  const args = noArguments();
  const value: Expression = { typename: 'Filter', colno, target: text, name: filter, args };
  return { typename: 'Set', colno, target, value };
}
