import type { Excerpt } from '../errors/source-error.ts';
import type { Dict, Value } from '../values/value.ts';
import type { TemplateText } from './template-text.ts';
import type { Undefined } from './undefined.ts';

/** What a function, method or filter may ask of the template that calls it. */
export interface CallingFrame {
  readonly source: TemplateText;
  attribute(target: Value, name: string): Value;
  item(target: Value, key: Value): Value;
  /** A missing value. `explain` runs only if using it turns out to be an error. */
  missing(explain: () => string, at?: number): Undefined;
  /** The template's global and top-level variables. */
  variables(): [string, Value][];
  /** If a block of the template has just printed `text`: where each of its lines was written. */
  outputOf(text: string): { placeOfLine(line: number): Excerpt | undefined } | undefined;
  /** Runs an execution function. */
  callFunction(name: string, args: Value[], kwargs?: Dict): Promise<Value>;
}
