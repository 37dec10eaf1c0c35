import { SourceError } from '../../errors/source-error.ts';
import type { TemplateText } from '../../python/template-text.ts';

/** The only way for a template's text to enter generated code. */
export const literal = (text: string): string => JSON.stringify(text);

/** What all the code of one template shares. */
export class Unit {
  /** Reached from the code as `K[n]`. */
  readonly constants: unknown[] = [];
  /** The JavaScript variable for each name that the template mentions. */
  readonly variables = new Map<string, string>();
  /** How an error from another file was reached, by the position of the tag that led there. */
  readonly steps = new Map<number, string>();
  /** The code of each block's function. */
  readonly blocks = new Map<string, { readonly code: string; readonly required: boolean }>();
  /** The modules whose functions it looks up in `salt`; undefined if only running it can tell. */
  functionModules: Set<string> | undefined = new Set();
  #temporaries = 0;

  constructor(readonly source: TemplateText) {}

  constant(value: unknown): string {
    return `K[${this.constants.push(value) - 1}]`;
  }

  variable(name: string): string {
    const known = this.variables.get(name);
    if (known) return known;
    const variable = `v${this.variables.size}`;
    this.variables.set(name, variable);
    return variable;
  }

  temporary(): string {
    this.#temporaries += 1;
    return `t${this.#temporaries}`;
  }

  error(at: number, reason: string): SourceError {
    return new SourceError(reason, this.source.excerpt(at));
  }
}
