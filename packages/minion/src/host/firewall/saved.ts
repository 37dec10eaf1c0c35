import { dirname } from 'node:path';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { makeFolders } from '../files/folders.ts';
import { readSystemFile } from '../system-file.ts';
import type { Snapshot } from './firewall.ts';

/** Without the dates and packet counts that differ each time. */
const essence = (text: string): string => text.replace(/^#.*\n?| \[\d+:\d+\]$/gm, '').trim();

export function isSaved({ path, text }: Snapshot): boolean {
  const saved = readSystemFile(path);
  return saved !== undefined && essence(saved) === essence(text);
}

/** Gives Salt's report, which counts the whole text as one line. */
export async function writeSnapshot({ path, text }: Snapshot): Promise<string> {
  makeFolders(dirname(path));
  await writeAtomic(path, text);
  return `Wrote 1 lines to "${path}"`;
}
