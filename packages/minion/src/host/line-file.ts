import { existsSync } from 'node:fs';
import * as z from 'zod';
import { scalarText } from '@brine/common/values/schemas.ts';
import { applyEdit, readForEdit, saveEdit, withoutEnding } from './files/edit/text-file.ts';

/** Text that cannot start a line of its own. A block scalar's final newline is dropped. */
export const oneLine = scalarText.pipe(
  z
    .string()
    .trim()
    .regex(/^[^\n\r\0]*$/, 'expected a single line'),
);

export const oneWord = oneLine.pipe(z.string().regex(/^\S+$/, 'expected one word'));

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
