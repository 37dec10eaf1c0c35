import { dirname } from 'node:path';
import { makeFolders } from './files/folders.ts';
import { StoredLineFile } from './line-file.ts';

const wordsOf = (line: string): string => line.trim().replace(/\s+/g, ' ');

/** A file of one entry a line, in which an entry is turned off by a `#`. */
export class ListFile extends StoredLineFile {
  /** Turns the entry's line on, or else adds one. */
  async enable(entry: string): Promise<void> {
    if (this.lines.some((line) => wordsOf(line) === entry)) return;
    const at = this.lines.findIndex((line) => wordsOf(line.replace(/^\s*#/, '')) === entry);
    this.lines[at < 0 ? this.lines.length : at] = entry;
    makeFolders(dirname(this.path));
    await this.save();
  }
}
