import { BrineError } from '../errors/error.ts';

export function encodeBase64(data: string | Uint8Array): string {
  return Buffer.from(data).toString('base64');
}

/** In lines of 76 characters, each with its line break, as MIME has it. */
export function encodeBase64Lines(data: string | Uint8Array): string {
  return encodeBase64(data).replace(/.{1,76}/g, '$&\n');
}

/** As in Python, stray characters are skipped, but text that was cut short is an error. */
export function decodeBase64(data: string | Uint8Array): Buffer {
  const text = Buffer.from(data)
    .toString('latin1')
    .replace(/[^A-Za-z\d+/=]/g, '');
  const [, digits = '', padding = ''] = /^([^=]*)(=*)/.exec(text) ?? [];
  const spare = digits.length % 4;
  if (spare === 1 || (spare > 0 && spare + padding.length < 4)) {
    throw new BrineError('the base64 text is cut short (incorrect padding)');
  }
  return Buffer.from(digits, 'base64');
}
