import type * as z from 'zod';
import type { Item, Use } from '@brine/common/returners/destination.ts';
import type { Context } from '../define/context.ts';

/** A built-in returner. */
export interface Sink<Shape extends z.ZodRawShape = z.ZodRawShape> {
  /** What its settings' keys start with, in the order in which they are looked for. */
  readonly prefixes: readonly string[];
  readonly settings: Shape;
  /** Resolves only when the sink has taken every item. */
  write(
    items: readonly Item[],
    settings: z.output<z.ZodObject<Shape>>,
    context: Context,
    use: Use,
  ): Promise<void>;
}

export const defineSink = <Shape extends z.ZodRawShape>(sink: Sink<Shape>): Sink<Shape> => sink;
