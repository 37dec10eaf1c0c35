import {
  appendFileSync,
  closeSync,
  openSync,
  readFileSync,
  readSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import type { Content } from '@brine/common/files/atomic-write.ts';
import { statusOf } from './status.ts';

const CHUNK_BYTES = 2 ** 16;

/** What a file is to hold: bytes, or the path of a file that has them, which may be huge. */
export type Body = Buffer | { readonly path: string };

/** Reads a file in chunks. They share one buffer, so each overwrites the last. */
export function* readChunks(path: string, size = CHUNK_BYTES): Generator<Buffer, void> {
  const descriptor = openSync(path, 'r');
  try {
    const buffer = Buffer.allocUnsafe(size);
    for (let read; (read = readSync(descriptor, buffer)) > 0;) yield buffer.subarray(0, read);
  } finally {
    closeSync(descriptor);
  }
}

export function sizeOf(body: Body): number {
  return 'path' in body ? statSync(body.path).size : body.length;
}

export function bytesOf(body: Body): Buffer {
  return 'path' in body ? readFileSync(body.path) : body;
}

export function headOf(body: Body, size: number): Buffer {
  const [head = Buffer.alloc(0)] = 'path' in body ? readChunks(body.path, size) : [body];
  return head.subarray(0, size);
}

/** Whether the file at `path` holds exactly `body`. Sizes are not trusted: /proc gives 0. */
export function holds(path: string, body: Body): boolean {
  const other = 'path' in body ? readChunks(body.path) : [body].values();
  const expected = 'path' in body ? Infinity : body.length;
  let pending: Buffer = Buffer.alloc(0);
  try {
    for (let chunk of readChunks(path, Math.min(expected + 1, CHUNK_BYTES))) {
      while (chunk.length > 0) {
        if (pending.length === 0) pending = other.next().value ?? pending;
        const size = Math.min(chunk.length, pending.length);
        if (size === 0 || chunk.compare(pending, 0, size, 0, size) !== 0) return false;
        [chunk, pending] = [chunk.subarray(size), pending.subarray(size)];
      }
    }
    return pending.length === 0 && !other.next().value?.length;
  } finally {
    other.return?.();
  }
}

export function contentOf(body: Body): Content {
  if (!('path' in body)) return body;
  return (descriptor) => {
    for (const chunk of readChunks(body.path)) writeFileSync(descriptor, chunk);
  };
}

export function lastByteOf(path: string): number | undefined {
  const { size } = statSync(path);
  if (size === 0) return undefined;
  const [descriptor, byte] = [openSync(path, 'r'), Buffer.alloc(1)];
  try {
    return readSync(descriptor, byte, 0, 1, size - 1) > 0 ? byte[0] : undefined;
  } finally {
    closeSync(descriptor);
  }
}

/** Times are in seconds since 1970, and the present unless given. */
export function touchPath(path: string, atime?: number, mtime?: number): void {
  if (!statusOf(path)) appendFileSync(path, '');
  utimesSync(path, atime ?? new Date(), mtime ?? new Date());
}
