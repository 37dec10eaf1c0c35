import { chmodSync, constants, mkdtempSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { scratchFolder } from './full-disk.ts';

/** Node has no pipe(2) and `mkfifo` costs a process, so pipes are made several at a time. */
const BATCH = 16;

export interface Pipe {
  readonly reader: Readable;
  readonly writer: number;
}

const spare: [reader: number, writer: number][] = [];

const privateFolder = (): string => mkdtempSync(join(scratchFolder(), 'brine-stdio-'));

async function refill(makeFifos: (paths: string[]) => Promise<unknown>): Promise<void> {
  const folder = privateFolder();
  try {
    const paths = Array.from({ length: BATCH }, (_, i) => join(folder, String(i)));
    await makeFifos(paths);
    for (const path of paths) {
      const reader = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
      spare.push([reader, openSync(path, constants.O_WRONLY)]);
    }
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export async function takePipe(makeFifos: (paths: string[]) => Promise<unknown>): Promise<Pipe> {
  let ends;
  while (!(ends = spare.pop())) await refill(makeFifos);
  return { reader: new Socket({ fd: ends[0], writable: false }), writer: ends[1] };
}

/** A nameless file to read from. Unlike a socket or a FIFO, it can be opened again as /dev/stdin. */
export function inputFile(content: string | Uint8Array): number {
  const folder = privateFolder();
  try {
    const path = join(folder, 'input');
    writeFileSync(path, content);
    chmodSync(path, 0o444);
    return openSync(path, 'r');
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
