import type { Token } from 'nunjucks/src/lexer.js';
import nunjucks from 'nunjucks/src/parser.js';
import { BrineError } from '../../errors/error.ts';
import { SourceError } from '../../errors/source-error.ts';
import { checkLimit } from '../../python/limits.ts';
import type { TemplateText } from '../../python/template-text.ts';
import type { Syntax } from './options.ts';
import { Tokenizer } from './tokenizer.ts';

function describe({ type, value }: Token): string {
  if (type === 'end') return 'the end of the file';
  if (type.endsWith('-end')) return 'the end of the tag';
  return type === 'string' ? value : `'${value}'`;
}

/** nunjucks's parser over Jinja's tokens, with errors that show the source. */
export class TokenReader extends nunjucks.Parser {
  #depth = 0;

  constructor(
    private readonly source: TemplateText,
    syntax: Syntax,
  ) {
    super(new Tokenizer(source, syntax));
  }

  override error(reason: string, _line?: number, at = this.peek().colno): SourceError {
    return new SourceError(reason, this.source.excerpt(at));
  }

  override advanceAfterVariableEnd(): void {
    if (!this.skip('variable-end')) throw this.expected('the end of the expression');
  }

  protected errorAt(at: number, reason: string): SourceError {
    return this.error(reason, 0, at);
  }

  protected expected(what: string): SourceError {
    return this.error(`expected ${what}, got ${describe(this.peek())}`);
  }

  protected peek(): Token {
    const colno = Math.max(0, this.source.text.length - 1);
    return this.peekToken() ?? { type: 'end', value: '', lineno: 0, colno };
  }

  protected take(): Token {
    const token = this.peek();
    this.nextToken();
    return token;
  }

  /** Whether the next token is this operator or word. */
  protected sees(text: string): boolean {
    const { type, value } = this.peek();
    return value === text && (type === 'operator' || type === 'symbol');
  }

  protected accept(text: string): boolean {
    return this.sees(text) && this.nextToken() !== null;
  }

  protected require(text: string): void {
    if (!this.accept(text)) throw this.expected(`'${text}'`);
  }

  protected takeName(): Token {
    if (this.peek().type !== 'symbol') throw this.expected('a name');
    return this.take();
  }

  /** Items parted by commas, up to and with `closer`. */
  protected listUntil<T>(closer: string, read: () => T): T[] {
    const items: T[] = [];
    while (!this.accept(closer)) {
      items.push(read());
      if (!this.sees(closer) && !this.accept(',')) throw this.expected(`',' or '${closer}'`);
    }
    return items;
  }

  /** Runs `read`, placing at `at` any fault that has no place yet. */
  protected placed<T>(at: number, read: () => T): T {
    try {
      return read();
    } catch (error) {
      if (error instanceof SourceError || !(error instanceof BrineError)) throw error;
      throw this.errorAt(at, error.message);
    }
  }

  protected nested<T>(read: () => T): T {
    this.#depth += 1;
    this.placed(this.peek().colno, () => checkLimit('syntax', this.#depth));
    const result = read();
    this.#depth -= 1;
    return result;
  }
}
