import { existsSync } from 'node:fs';
import { applyEdit, readForEdit, saveEdit, withoutEnding } from './files/edit/text-file.ts';

/** A file's content as lines of raw text, to edit in memory. It keeps its BOM and line endings. */
export class LineFile {
  protected lines: string[] = [];

  constructor(private readonly original: Buffer) {
    applyEdit(original, (raw) => {
      if (raw) this.lines = withoutEnding(raw).split('\n');
      return raw;
    });
  }

  bytes(): Buffer {
    return applyEdit(this.original, () => this.lines.map((line) => `${line}\n`).join(''));
  }
}

/** A line file at a path. A missing file counts as empty. */
export class StoredLineFile extends LineFile {
  constructor(readonly path: string) {
    super(existsSync(path) ? readForEdit(path) : Buffer.alloc(0));
  }

  save(): Promise<void> {
    return saveEdit(this.path, this.bytes());
  }
}
