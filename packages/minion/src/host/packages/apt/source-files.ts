import { readFileSync, rmSync } from 'node:fs';
import { fromRaw, plainText, toRaw } from '../../files/edit/text-file.ts';
import { isFile } from '../../files/status.ts';
import { StoredLineFile } from '../../line-file.ts';
import { pathsIn } from '../stamp.ts';
import { formatSource, parseSource, parseStanzas, type Source } from './source.ts';

export const SOURCES_LIST = '/etc/apt/sources.list';
export const SOURCES_FOLDER = '/etc/apt/sources.list.d';

export interface FiledSource extends Source {
  readonly file: string;
}

/** A file of one-line entries. Edits are in memory until `save`. */
export class ListFile extends StoredLineFile {
  sources(): FiledSource[] {
    return this.lines.flatMap((raw) => {
      const source = parseSource(fromRaw(raw));
      return source ? [{ ...source, file: this.path }] : [];
    });
  }

  /** Replaces each entry by what `edit` gives for it. Lines that it returns as they are stay so. */
  rewrite(edit: (source: Source) => Source | undefined): this {
    this.lines = this.lines.flatMap((raw) => {
      const source = parseSource(fromRaw(raw));
      const edited = source && edit(source);
      if (edited === source) return [raw];
      return edited ? [toRaw(formatSource(edited))] : [];
    });
    return this;
  }

  add(source: Source): this {
    this.lines.push(toRaw(formatSource(source)));
    return this;
  }

  clear(): this {
    this.lines = [];
    return this;
  }

  /** A file of the folder goes with its last entry. */
  override async save(): Promise<void> {
    if (this.path === SOURCES_LIST || this.sources().length > 0) await super.save();
    else rmSync(this.path, { force: true });
  }
}

const filesEnding = (ending: string): string[] =>
  [SOURCES_LIST, ...pathsIn(SOURCES_FOLDER)].filter(
    (path) => path.endsWith(ending) && isFile(path),
  );

/** The entries that Brine can edit, in the order that apt reads them. */
export const lineSources = (): FiledSource[] =>
  filesEnding('.list').flatMap((path) => new ListFile(path).sources());

export function stanzaSources(): FiledSource[] {
  return filesEnding('.sources').flatMap((file) =>
    parseStanzas(fromRaw(plainText(readFileSync(file)))).map((source) => ({ ...source, file })),
  );
}
