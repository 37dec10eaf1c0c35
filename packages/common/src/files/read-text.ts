import { readFileSync } from 'node:fs';
import { hasCode } from '../errors/error.ts';
import { SourceError } from '../errors/source-error.ts';

const decoder = new TextDecoder('utf-8', { fatal: true });

/** A file that a person wrote, as text: UTF-8, less any byte order mark. */
export function readText(path: string, label = path): string {
  try {
    return decoder.decode(readFileSync(path));
  } catch (error) {
    if (!hasCode(error, 'ERR_ENCODING_INVALID_ENCODED_DATA')) throw error;
    throw new SourceError('the file is not UTF-8 text; save it as UTF-8', { file: label });
  }
}
