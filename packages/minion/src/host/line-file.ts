import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import {
  applyEdit,
  fromRaw,
  readForEdit,
  saveEdit,
  toRaw,
  withoutEnding,
} from './files/edit/text-file.ts';
import { makeFolders } from './files/folders.ts';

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

function settingIn(raw: string): [key: string, value: string] | undefined {
  const [, key, value = ''] = /^\s*([^#;=\s][^=]*)=(.*)/s.exec(fromRaw(raw)) ?? [];
  return key === undefined ? undefined : [key.trimEnd(), value.trim()];
}

/** A file of `key = value` lines, in which the last line of a key wins. */
export class SettingsFile extends StoredLineFile {
  settings(): Map<string, string> {
    return new Map(this.lines.map(settingIn).filter((setting) => setting !== undefined));
  }

  /** Writes `line` in place of each line of the key, or else at the end. */
  put(key: string, line: string): Promise<void> {
    if (!this.settings().has(key)) this.lines.push(toRaw(line));
    this.lines = this.lines.map((raw) => (settingIn(raw)?.[0] === key ? toRaw(line) : raw));
    makeFolders(dirname(this.path));
    return this.save();
  }
}
