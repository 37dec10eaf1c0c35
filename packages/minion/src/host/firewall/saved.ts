import { dirname, resolve } from 'node:path';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { matchesGlob } from '@brine/common/text/glob.ts';
import { makeFolders } from '../files/folders.ts';
import { StoredLineFile } from '../line-file.ts';
import { readSystemFile } from '../system-file.ts';
import type { Snapshot } from './firewall.ts';

/** Saved rules without comments and packet counters, which differ at every save. */
const normalized = (text: string): string => text.replace(/^#.*\n?| \[\d+:\d+\]$/gm, '').trim();

class BootFile extends StoredLineFile {
  includes(path: string): boolean {
    const globs = this.lines.flatMap((line) => /^\s*include\s+"(.*?)"/.exec(line)?.[1] ?? []);
    // nft looks in /etc for a relative name.
    return globs.some((glob) => matchesGlob(resolve('/etc', glob), path));
  }

  include(path: string): Promise<void> {
    this.lines.push(
      '',
      '# The rules that Brine saved. They replace those above.',
      `include "${path}"`,
    );
    makeFolders(dirname(this.path));
    return this.save();
  }
}

export function isSaved({ path, text, loadedBy }: Snapshot): boolean {
  if (loadedBy && !new BootFile(loadedBy).includes(path)) return false;
  const saved = readSystemFile(path);
  return saved !== undefined && normalized(saved) === normalized(text);
}

/** Returns Salt's message, which counts the whole text as one line. */
export async function writeSnapshot({ path, text, loadedBy }: Snapshot): Promise<string> {
  makeFolders(dirname(path));
  await writeAtomic(path, text);
  const boot = loadedBy && new BootFile(loadedBy);
  if (boot && !boot.includes(path)) await boot.include(path);
  return `Wrote 1 lines to "${path}"`;
}
