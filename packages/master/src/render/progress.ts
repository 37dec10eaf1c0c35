import { randomUUID } from 'node:crypto';
import { openSync, readSync, unlinkSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const MAX_PATH_BYTES = 1024;

/** Which file a worker is rendering. It lies in a nameless file, as a stuck or dead one cannot say. */
export class Progress {
  constructor(readonly descriptor: number) {}

  static create(): Progress {
    const path = join(tmpdir(), `brine-progress-${randomUUID()}`);
    const progress = new Progress(openSync(path, 'wx+', 0o600));
    unlinkSync(path);
    return progress;
  }

  enter(file: string): void {
    try {
      writeSync(this.descriptor, `${file}\0`, 0);
    } catch {
      // A full disk costs an error its file's name, and no compile its result.
    }
  }

  get file(): string | undefined {
    const bytes = Buffer.alloc(MAX_PATH_BYTES);
    readSync(this.descriptor, bytes, { position: 0 });
    return bytes.toString().split('\0', 1)[0] || undefined;
  }
}
