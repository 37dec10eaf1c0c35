import { isUtf8 } from 'node:buffer';
import { closeSync, openSync, readdirSync, readSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { BrineError, unlessMissing } from '../../errors/error.ts';
import { hashFile } from '../../files/hash-file.ts';
import { which } from '../../process/which.ts';
import type { CallingFrame } from '../../python/calling-frame.ts';
import { asText } from '../../python/expect.ts';
import { type Builtins, define } from '../../python/signature.ts';
import { hashAlgorithm } from '../../text/digest.ts';
import { Dict, truthy, type Value } from '../../values/value.ts';

const continuesCharacter = (byte = 0): boolean => (byte & 0xc0) === 0x80;

/** The start of a regular file, less a UTF-8 character that `size` would cut in two. */
function headOf(path: string, size: number): Buffer | undefined {
  if (!unlessMissing(() => statSync(path))?.isFile()) return undefined;
  const [file, buffer] = [openSync(path, 'r'), Buffer.alloc(size + 1)];
  try {
    let end = Math.min(readSync(file, buffer), size);
    while (end > size - 3 && continuesCharacter(buffer[end])) end -= 1;
    return buffer.subarray(0, end);
  } finally {
    closeSync(file);
  }
}

/** Whether over three tenths of the characters are not plain ASCII text. */
const isMostlyOdd = (text: string): boolean =>
  text.replace(/[ -~\n\r\t\f\b]/g, '').length > 0.3 * text.length;

function isTextFile(path: string): boolean {
  const head = headOf(path, 512);
  return (
    head !== undefined &&
    !head.includes(0) &&
    (isUtf8(head) || !isMostlyOdd(head.toString('latin1')))
  );
}

const isBinaryFile = define('', (path) => {
  const head = headOf(asText(path), 2048);
  return head !== undefined && (head.includes(0) || !isUtf8(head) || isMostlyOdd(head.toString()));
});
const isEmptyFile = define('', (path) => unlessMissing(() => statSync(asText(path)))?.size === 0);

function listFiles(folder: string): string[] {
  const names = unlessMissing(() => readdirSync(folder, { recursive: true, encoding: 'utf8' }));
  return [folder, ...(names ?? []).map((name) => join(folder, name)).sort()];
}

/** Filters that look at the host which renders the template. */
export const HOST_FILTERS: Builtins = {
  which: define('', (program) => (truthy(program) ? (which(asText(program)) ?? null) : null)),
  is_text_file: define('', (path) => isTextFile(asText(path))),
  is_bin_file: isBinaryFile,
  is_binary_file: isBinaryFile,
  is_empty: isEmptyFile,
  is_empty_file: isEmptyFile,
  list_files: define('', (folder) => listFiles(asText(folder))),
};

async function userId(frame: CallingFrame, name: Value): Promise<Value> {
  if (name === null) return process.geteuid?.() ?? null;
  const user = await frame.callFunction('user.info', [asText(name)]);
  return (user instanceof Dict ? user.get('uid') : null) ?? null;
}

async function resolveHost(name: string, ipv6: Value): Promise<string> {
  const { lookup } = await import('node:dns/promises');
  const wanted = ipv6 === null ? 0 : truthy(ipv6) ? 6 : 4;
  const found = await lookup(name, { family: wanted }).catch(() => undefined);
  if (!found) throw new BrineError(`cannot resolve the name '${name}'`);
  return found.family === 6 ? `[${found.address}]` : found.address;
}

/** Those that have to wait, and so cannot be named in `map`. */
export const WAITING_FILTERS: Builtins<Value, Promise<Value>> = {
  file_hashsum: define('form?', (path, form = 'sha256') =>
    hashFile(asText(path), hashAlgorithm(asText(form))),
  ),
  get_uid: define('', function (name) {
    return userId(this, name);
  }),
  dns_check: define('port? safe? ipv6?', (name, _port, _safe, ipv6 = null) =>
    resolveHost(asText(name), ipv6),
  ),
  http_query: (url, args, kwargs, frame) =>
    frame.callFunction('http.query', [url, ...args], kwargs),
};
