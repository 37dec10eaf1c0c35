import nodes from 'nunjucks/src/nodes.js';
import { Float, integer, type Scalar } from '../../values/value.ts';
import type { Arguments, BinaryName, Expression, Fields } from './nodes.ts';
import { readEscapes } from './string-literal.ts';
import { TokenReader } from './token-reader.ts';

export const CONSTANTS = new Map<string, Scalar>([
  ['true', true],
  ['True', true],
  ['false', false],
  ['False', false],
  ['none', null],
  ['None', null],
]);
const COMPARISONS = ['==', '!=', '<', '<=', '>', '>=', 'in'];
/** All bind to the left, `**` too, and `~` binds tighter than `+`. */
const BINARY = new Map<string, readonly [name: BinaryName, strength: number]>([
  ['+', ['Add', 1]],
  ['-', ['Sub', 1]],
  ['~', ['Concat', 2]],
  ['*', ['Mul', 3]],
  ['/', ['Div', 3]],
  ['//', ['FloorDiv', 3]],
  ['%', ['Mod', 3]],
  ['**', ['Pow', 4]],
]);

export const noArguments = (): Arguments => ({ positional: [], keywords: [] });

/** Jinja's expressions. `or`, `and` and `not` are nunjucks's, which then calls `parseIn`. */
export class ExpressionParser extends TokenReader {
  /** Where a tag takes an expression, it takes a tuple without brackets too. */
  override parseExpression(): Expression {
    return this.parseTuple(() => this.parseInlineIf());
  }

  protected parseTuple(read: () => Expression): Expression {
    const first = read();
    if (!this.sees(',')) return first;
    const items = [first];
    while (this.accept(',') && !this.sees(')') && !this.peek().type.endsWith('-end')) {
      items.push(read());
    }
    return new nodes.Group(0, first.colno, items);
  }

  override parseInlineIf(): Expression {
    let node = this.parseOr();
    while (this.sees('if')) {
      const at = this.take().colno;
      const test = this.parseOr();
      const otherwise = this.accept('else') ? this.parseInlineIf() : undefined;
      node = new nodes.InlineIf(0, at, test, node, otherwise);
    }
    return node;
  }

  override parseIn(): Expression {
    const first = this.#binary(1);
    const rest: Fields<'CompareOperand'>[] = [];
    for (;;) {
      const { colno, value } = this.peek();
      if (this.accept('not')) this.require('in');
      else if (!COMPARISONS.includes(value) || !this.accept(value)) break;
      const operator = value === 'not' ? 'not in' : value;
      rest.push(new nodes.CompareOperand(0, colno, this.#binary(1), operator));
    }
    return rest.length > 0 ? new nodes.Compare(0, first.colno, first, rest) : first;
  }

  #binary(weakest: number): Expression {
    let node = this.#filtersAndTests(this.#unary());
    for (;;) {
      const operator = BINARY.get(this.peek().value);
      if (!operator || operator[1] < weakest) return node;
      const at = this.take().colno;
      node = new nodes[operator[0]](0, at, node, this.#binary(operator[1] + 1));
    }
  }

  #unary(): Expression {
    const at = this.peek().colno;
    const sign = this.accept('-') ? nodes.Neg : this.accept('+') ? nodes.Pos : undefined;
    if (!sign) return this.#postfix(this.#primary());
    return new sign(
      0,
      at,
      this.nested(() => this.#unary()),
    );
  }

  #primary(): Expression {
    const { type, value, colno } = this.peek();
    if (type === 'string') return new nodes.Literal(0, colno, this.#adjacentStrings());
    if (type === 'symbol' || type === 'int' || type === 'float') {
      this.take();
      const constant = type === 'symbol' ? CONSTANTS.get(value) : numberOf(type, value);
      if (constant === undefined) return new nodes.Symbol(0, colno, value);
      return new nodes.Literal(0, colno, constant);
    }
    return this.nested(() => this.#bracketed(colno));
  }

  #adjacentStrings(): string {
    let text = '';
    while (this.peek().type === 'string') {
      const { value, colno } = this.take();
      text += this.placed(colno, () => readEscapes(value.slice(1, -1)));
    }
    return text;
  }

  #bracketed(at: number): Expression {
    if (this.accept('[')) {
      const items = this.listUntil(']', () => this.parseInlineIf());
      return new nodes.Array(0, at, items);
    }
    if (this.accept('{')) {
      const pairs = this.listUntil('}', () => {
        const key = this.parseInlineIf();
        this.require(':');
        return new nodes.Pair(0, key.colno, key, this.parseInlineIf());
      });
      return new nodes.Dict(0, at, pairs);
    }
    if (!this.accept('(')) throw this.expected('an expression');
    const inner = this.sees(')') ? new nodes.Group(0, at, []) : this.parseExpression();
    this.require(')');
    return inner;
  }

  #postfix(start: Expression): Expression {
    let node = start;
    for (;;) {
      if (this.accept('.')) node = this.#member(node);
      else if (this.accept('[')) node = this.nested(() => this.#subscript(node));
      else if (this.sees('(')) node = this.#call(node);
      else return node;
    }
  }

  #member(target: Expression): Expression {
    const { type, colno } = this.peek();
    if (type === 'int') return new nodes.LookupVal(0, colno, target, this.#primary());
    return { typename: 'Attribute', colno, target, name: this.takeName().value };
  }

  #subscript(target: Expression): Expression {
    const colno = this.peek().colno;
    const bound = (): Expression | undefined =>
      this.sees(':') || this.sees(']') ? undefined : this.parseInlineIf();
    const first = bound();
    if (this.sees(':')) {
      const bounds = [first];
      while (bounds.length < 3 && this.accept(':')) bounds.push(bound());
      this.require(']');
      return { typename: 'Slice', colno, target, bounds };
    }
    const keys = first ? [first] : [];
    while (this.accept(',')) keys.push(this.parseInlineIf());
    this.require(']');
    const key = first && keys.length === 1 ? first : new nodes.Group(0, colno, keys);
    return new nodes.LookupVal(0, colno, target, key);
  }

  #call(target: Expression): Expression {
    return { typename: 'Call', colno: target.colno, target, args: this.#arguments() };
  }

  #arguments(): Arguments {
    const args = noArguments();
    if (this.accept('(')) this.nested(() => this.listUntil(')', () => this.#argument(args)));
    return args;
  }

  #argument(args: Arguments): void {
    const { colno, type, value: name } = this.peek();
    if (args.doubleStar) throw this.error('no argument may follow the one with **');
    if (this.accept('**')) args.doubleStar = this.parseInlineIf();
    else if (!args.star && this.accept('*')) args.star = this.parseInlineIf();
    else {
      const value = this.parseInlineIf();
      const isName = type === 'symbol' && ['Symbol', 'Literal'].includes(value.typename);
      if (isName && this.accept('=')) {
        if (args.keywords.some(([given]) => given === name)) {
          throw this.errorAt(colno, `the argument '${name}' is given twice`);
        }
        args.keywords.push([name, this.parseInlineIf()]);
      } else if (args.star || args.keywords.length > 0) {
        throw this.errorAt(colno, 'a positional argument must come before keywords and *');
      } else args.positional.push(value);
    }
  }

  #filtersAndTests(start: Expression): Expression {
    let node = start;
    for (;;) {
      if (this.accept('|')) node = this.parseFilters(node);
      else if (this.accept('is')) node = this.#test(node);
      else if (this.sees('(')) node = this.#call(node);
      else return node;
    }
  }

  #dottedName(): string {
    let name = this.takeName().value;
    while (this.accept('.')) name += `.${this.takeName().value}`;
    return name;
  }

  /** A chain of filters whose first `|`, if it has one, is already read. */
  protected parseFilters(input: Expression): Expression {
    let target = input;
    do {
      const colno = this.peek().colno;
      const name = this.#dottedName();
      target = { typename: 'Filter', colno, target, name, args: this.#arguments() };
    } while (this.accept('|'));
    return target;
  }

  #test(target: Expression): Expression {
    const negated = this.accept('not');
    const colno = this.peek().colno;
    const name = this.#dottedName();
    const bare = this.#seesBareArgument();
    const args = this.#arguments();
    if (bare) args.positional.push(this.#postfix(this.#primary()));
    const test: Expression = { typename: 'Test', colno, target, name, args };
    return negated ? new nodes.Not(0, colno, test) : test;
  }

  /** As in `n is divisibleby 3`. */
  #seesBareArgument(): boolean {
    const { type, value } = this.peek();
    if (this.sees('is')) throw this.error("tests cannot be chained with 'is'");
    if (type === 'symbol') return !['else', 'or', 'and'].includes(value);
    return ['string', 'int', 'float'].includes(type) || this.sees('[') || this.sees('{');
  }
}

function numberOf(type: string, text: string): Scalar {
  const digits = text.replaceAll('_', '');
  return type === 'int' ? integer(BigInt(digits)) : new Float(Number(digits));
}
