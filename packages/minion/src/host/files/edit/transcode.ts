import { BrineError } from '@brine/common/errors/error.ts';
import {
  BYTE_ORDER_MARK,
  decode,
  encode,
  isMarked,
  unmarked,
} from '@brine/common/python/encodings.ts';

export interface Encoded {
  readonly encoding?: string | undefined;
  readonly encoding_errors?: string;
}

/** A file's content in the form that edits work on, which is UTF-8 wherever it is valid text. */
export interface Editable {
  readonly before: Buffer;
  /** The bytes to store for edited content, in the file's encoding and byte order. */
  stored(this: void, after: Buffer): Buffer;
}

/** `encoding_errors` applies to new text only: what the file already holds is never replaced. */
export function transcode(
  path: string,
  bytes: Buffer,
  { encoding, encoding_errors }: Encoded,
): Editable {
  const plain = encoding === undefined ? 'utf8' : unmarked(encoding, bytes);
  const mark = encoding && isMarked(encoding) && bytes.length === 0 ? BYTE_ORDER_MARK : '';
  if (plain === 'utf8' || plain === 'ascii') {
    return { before: mark ? Buffer.from(mark) : bytes, stored: (after) => after };
  }
  const text = decode(bytes, plain, 'replace');
  if (!bytes.equals(encode(text, plain))) throw new BrineError(`${path} is not valid ${encoding}`);
  return {
    before: Buffer.from(mark + text),
    stored: (after) => Buffer.from(encode(decode(after), plain, encoding_errors)),
  };
}
