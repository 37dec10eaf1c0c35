// The parts of nunjucks 3.2.4 that the parser builds on.

declare module 'nunjucks/src/lexer.js' {
  export interface Token {
    readonly type: string;
    readonly value: string;
    readonly lineno: number;
    readonly colno: number;
  }

  export class Tokenizer {
    constructor(text: string);
    readonly str: string;
    index: number;
    isFinished(): boolean;
    nextToken(): Token | null;
  }

  const lexer: { lex(text: string): { constructor: typeof Tokenizer } };
  export default lexer;
}

declare module 'nunjucks/src/nodes.js' {
  type Fields<Name> = import('./nodes.ts').Fields<Name>;
  type Expression = import('./nodes.ts').Expression;
  type Body = import('./nodes.ts').Body;
  type Class<Name, Args extends unknown[]> = new (
    lineno: number,
    colno: number,
    ...fields: Args
  ) => Fields<Name>;
  type Binary<Name> = Class<Name, [left: Expression, right: Expression]>;

  const nodes: {
    Literal: Class<'Literal', [value: import('../../values/value.ts').Scalar]>;
    Symbol: Class<'Symbol', [name: string]>;
    Group: Class<'Group', [items: Expression[]]>;
    Array: Class<'Array', [items: Expression[]]>;
    Dict: Class<'Dict', [pairs: Fields<'Pair'>[]]>;
    Pair: Class<'Pair', [key: Expression, value: Expression]>;
    LookupVal: Class<'LookupVal', [target: Expression, key: Expression]>;
    InlineIf: Class<'InlineIf', [test: Expression, body: Expression, otherwise?: Expression]>;
    Neg: Class<'Neg', [target: Expression]>;
    Pos: Class<'Pos', [target: Expression]>;
    Not: Class<'Not', [target: Expression]>;
    Add: Binary<'Add'>;
    Sub: Binary<'Sub'>;
    Concat: Binary<'Concat'>;
    Mul: Binary<'Mul'>;
    Div: Binary<'Div'>;
    FloorDiv: Binary<'FloorDiv'>;
    Mod: Binary<'Mod'>;
    Pow: Binary<'Pow'>;
    Compare: Class<'Compare', [first: Expression, rest: Fields<'CompareOperand'>[]]>;
    CompareOperand: Class<'CompareOperand', [operand: Expression, operator: string]>;
    Capture: Class<'Capture', [body: Body]>;
    Output: Class<'Output', [items: Expression[]]>;
    If: Class<'If', [test: Expression, body: Body, otherwise?: Body | Fields<'If'>]>;
  };
  export default nodes;
}

declare module 'nunjucks/src/parser.js' {
  import type { Token, Tokenizer } from 'nunjucks/src/lexer.js';
  type Expression = import('./nodes.ts').Expression;
  type Body = import('./nodes.ts').Body;
  type Statement = import('./nodes.ts').Statement;

  class Parser {
    constructor(tokens: Tokenizer);
    /** The tags that end the body being read. */
    breakOnBlocks: string[] | null;
    nextToken(): Token | null;
    peekToken(): Token | null;
    skip(type: string): boolean;
    skipValue(type: string, value: string): boolean;
    skipSymbol(name: string): boolean;
    error(message: string, lineno?: number, colno?: number): Error;
    advanceAfterVariableEnd(): void;
    parse(): Body;
    parseUntilBlocks(...tags: string[]): Body;
    parseStatement(): Statement | null;
    parseExpression(): Expression;
    parseInlineIf(): Expression;
    parseOr(): Expression;
    parseIn(): Expression;
  }

  const parser: { Parser: typeof Parser };
  export default parser;
}
