import { readFileSync, statSync } from 'node:fs';
import { BrineError } from '@brine/common/errors/error.ts';
import { linkEndToChange, writeAtomic } from '@brine/common/files/atomic-write.ts';
import { saveBackup } from '../backup.ts';
import { isText } from '../diff.ts';
import { isFile } from '../status.ts';
import { transcode, type Editable, type Encoded } from './transcode.ts';

const MAX_EDIT_BYTES = 256 * 2 ** 20;
const BYTE_ORDER_MARK = '\xef\xbb\xbf';

/**
 * Edits work on raw text, in which each character stands for one byte, so that what they do not
 * touch is kept whatever its encoding. This gives a user's text in that form.
 */
export const toRaw = (text: string): string => Buffer.from(text).toString('latin1');
export const fromRaw = (raw: string): string => Buffer.from(raw, 'latin1').toString();

/** `trim` would also take the byte 0xA0, which ends the letter à. */
export const trimStart = (raw: string): string => raw.replace(/^[ \t-\r]+/, '');
export const trimEnd = (raw: string): string => raw.replace(/(?<![ \t-\r])[ \t-\r]+$/, '');

export const withoutEnding = (line: string): string => line.replace(/\r?\n$/, '');
export const withFinalNewline = (raw: string): string =>
  raw === '' || raw.endsWith('\n') ? raw : `${raw}\n`;

/** Takes and gives raw text. */
export interface TextEdit {
  (raw: string): string;
  /** Whether it deals with CRLF itself. */
  readonly seesCarriageReturns?: boolean;
}

export const readForEdit = (path: string): Buffer => openForEdit(path, {}).before;

export function openForEdit(path: string, encoded: Encoded): Editable {
  if (!isFile(path)) throw new BrineError(`File not found: ${path}`);
  if (statSync(path).size > MAX_EDIT_BYTES) {
    throw new BrineError(`${path} is over the limit of ${MAX_EDIT_BYTES} bytes for an edit`);
  }
  const file = transcode(path, readFileSync(path), encoded);
  if (isText(file.before)) return file;
  throw new BrineError(`Cannot perform string replacements on a binary file: ${path}`);
}

/** Runs an edit as if the file had no byte order mark, and LF for CRLF. Both are then restored. */
export function applyEdit(bytes: Buffer, edit: TextEdit): Buffer {
  const whole = bytes.toString('latin1');
  const mark = whole.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : '';
  const raw = whole.slice(mark.length);
  const crlf = !edit.seesCarriageReturns && raw.includes('\r\n') && !/(?<!\r)\n|\r\r\n/.test(raw);
  const edited = crlf ? edit(raw.replaceAll('\r\n', '\n')).replace(/\r?\n/g, '\r\n') : edit(raw);
  return Buffer.from(mark + edited, 'latin1');
}

/** A file as raw text to search, with no byte order mark and LF for CRLF. */
export function plainText(bytes: Buffer): string {
  const raw = bytes.toString('latin1').replaceAll('\r\n', '\n');
  return raw.startsWith(BYTE_ORDER_MARK) ? raw.slice(BYTE_ORDER_MARK.length) : raw;
}

/** Writes an edited file. With the suffix `backup`, the old content is first copied aside. */
export async function saveEdit(path: string, bytes: Buffer, backup?: string): Promise<void> {
  const real = linkEndToChange(path);
  if (backup) await saveBackup(real, real + backup);
  await writeAtomic(real, bytes, { keepLinks: true });
}
