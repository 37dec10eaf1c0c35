import { dirname } from 'node:path';
import { fromRaw, toRaw } from './files/edit/text-file.ts';
import { makeFolders } from './files/folders.ts';
import { StoredLineFile } from './line-file.ts';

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
