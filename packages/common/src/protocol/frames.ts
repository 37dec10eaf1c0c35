import { MAX_FRAME_BYTES, MAX_MESSAGE_BYTES } from './limits.ts';
import { Malformed } from './scan.ts';

const LAST = 0;
const MORE = 1;

/** A message as ZeroMQ frames, each led by a byte that says whether more follow. */
export function toFrames(message: Buffer): Buffer[] {
  if (message.length > MAX_MESSAGE_BYTES) {
    throw new Malformed(
      `a message of ${message.length} bytes is over the limit of ${MAX_MESSAGE_BYTES}`,
    );
  }
  const frames: Buffer[] = [];
  for (let start = 0; start < message.length; start += MAX_FRAME_BYTES) {
    const end = start + MAX_FRAME_BYTES;
    const mark = Buffer.of(end < message.length ? MORE : LAST);
    frames.push(Buffer.concat([mark, message.subarray(start, end)]));
  }
  return frames;
}

/** Joins one peer's frames into messages. */
export class Assembler {
  #parts: Buffer[] = [];
  /** The size of the unfinished message. */
  held = 0;

  add(frame: Buffer): Buffer | undefined {
    const body = frame.subarray(1);
    if (frame[0] === LAST && this.held === 0) return body;
    const fits = frame[0] === MORE ? body.length === MAX_FRAME_BYTES : frame[0] === LAST;
    if (!fits) throw new Malformed('a frame of the wrong shape');
    if (this.held + body.length > MAX_MESSAGE_BYTES) {
      throw new Malformed(`a message over the limit of ${MAX_MESSAGE_BYTES} bytes`);
    }
    this.#parts.push(body);
    this.held += body.length;
    if (frame[0] === MORE) return undefined;
    const message = Buffer.concat(this.#parts);
    this.clear();
    return message;
  }

  clear(): void {
    this.#parts = [];
    this.held = 0;
  }
}
