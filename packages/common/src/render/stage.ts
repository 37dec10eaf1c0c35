import { SourceError, type Excerpt } from '../errors/source-error.ts';
import type { Rendered, Scope } from '../template/scope.ts';
import type { Source } from '../trees/source.ts';
import { typeName, type Value } from '../values/value.ts';

export interface RenderOptions {
  /** The pipe for a file with no shebang; the `renderer` setting unless given. */
  readonly pipe?: string;
  /** Use that pipe whatever the first line says. */
  readonly ignoreShebang?: boolean;
  /** The SLS name, when the source is one. */
  readonly sls?: string;
  /** Gets the text that a template has printed, unless it was decrypted first. */
  readonly onText?: ((text: string) => void) | undefined;
}

/** What one renderer hands to the next. */
export interface Stage {
  readonly value: Value;
  /** For text that a renderer made: where in the source each of its lines came from. */
  readonly placeOfLine?: (line: number) => Excerpt;
  /** The whole text was decrypted, so no message may quote it. */
  readonly secret?: boolean;
  readonly placeOf?: Rendered['placeOf'];
}

export interface RenderJob extends Pick<RenderOptions, 'sls'> {
  readonly source: Source;
  readonly scope: Scope;
}

export type Renderer = (input: Stage, job: RenderJob) => Stage | Promise<Stage>;

/** The text that a renderer needs as its input. */
export function textOf({ value }: Stage, { source }: RenderJob, renderer: string): string {
  if (typeof value === 'string') return value;
  const reason = `the ${renderer} renderer needs text, but the one before it gave a ${typeName(value)}`;
  throw new SourceError(reason, { file: source.label });
}
