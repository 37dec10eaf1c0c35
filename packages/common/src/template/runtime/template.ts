import type { TemplateText } from '../../python/template-text.ts';
import type { Frame } from './frame.ts';
import type { Instrument } from './instrument.ts';
import type { Output } from './output.ts';

export type Run = (frame: Frame, output: Output) => void | Promise<void>;

export interface Block {
  readonly run: Run;
  readonly required: boolean;
}

/** What generated code evaluates to. */
export interface Code {
  readonly root: Run;
  readonly blocks: ReadonlyMap<string, Block>;
}

export interface Template extends Code {
  readonly source: TemplateText;
  instrumented(instrument: Instrument): Code;
  /** Every variable that it mentions. */
  readonly names: ReadonlySet<string>;
  /** The modules whose functions it looks up in `salt`; undefined if only running it can tell. */
  readonly functionModules: ReadonlySet<string> | undefined;
  /** Words such as `imported by`, by the position of the tag. Empty words add no step to an error. */
  readonly steps: ReadonlyMap<number, string>;
}

/** A template as one render found it. */
export interface TemplateFile {
  readonly template: Template;
  readonly name: string;
  /** Its `tpldir`. A file that is reached by a relative name keeps its importer's, as in Salt. */
  readonly folder: string;
}
