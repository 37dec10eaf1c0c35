import { mkdir, open, type FileHandle } from 'node:fs/promises';
import { dirname } from 'node:path';
import { underRoot } from '@brine/common/config/load.ts';
import { BrineError, hasCode, messageOf } from '@brine/common/errors/error.ts';
import { linkEndToChange } from '@brine/common/files/atomic-write.ts';
import { absolutePath } from '../host/parameters.ts';
import { jsonText } from './json-text.ts';
import { defineSink } from './sink.ts';

const STANDARD_FILE = '/var/log/salt/events';
const NEWLINE = 0x0a;

/** A crash or a full disk can leave half a line, which must not spoil the next. */
async function endsInMidLine(file: FileHandle, size: number): Promise<boolean> {
  return size > 0 && (await file.read(Buffer.alloc(1), 0, 1, size - 1)).buffer[0] !== NEWLINE;
}

/** The file is opened anew each time, so that it can be rotated. */
async function append(path: string, lines: string): Promise<void> {
  const end = linkEndToChange(path);
  await mkdir(dirname(end), { recursive: true, mode: 0o750 });
  const file = await open(end, 'a+', 0o640);
  try {
    const status = await file.stat();
    const text = Buffer.from((await endsInMidLine(file, status.size)) ? `\n${lines}` : lines);
    // One call where it can be, so that the lines of two writers do not mix.
    for (let at = 0; at < text.length;) at += (await file.write(text, at)).bytesWritten;
    if (status.isFile()) await file.datasync();
  } finally {
    await file.close();
  }
}

export const rawfileJson = defineSink({
  prefixes: ['rawfile_json'],
  settings: { filename: absolutePath.optional() },
  async write(items, { filename }, { config }) {
    const path = filename ?? underRoot(config.root_dir, STANDARD_FILE);
    await append(path, items.map(({ data }) => `${jsonText(data)}\n`).join('')).catch((error) => {
      if (!hasCode(error, 'EROFS')) throw error;
      const advice = `under systemd, add ${dirname(path)} to the service's ReadWritePaths`;
      throw new BrineError(`${messageOf(error)}; ${advice}`);
    });
  },
});
