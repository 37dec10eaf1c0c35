// The layout of `brine.pack`, which launcher.cjs reads: the index's length in 8 digits, the index as one
// line of JSON, every chunk's source (so that the lines in a stack trace are this file's), V8's code for
// every chunk, and a gzipped list of the chunks' source maps.
import { readvSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';

const LENGTH_DIGITS = 8;

/** Compiles every function now. The flag is put back first, as the code records the flags. */
function codeOf(source, options) {
  setFlagsFromString('--no-lazy');
  const script = new Script(source, options);
  setFlagsFromString('--lazy');
  return script.createCachedData();
}

/** The bytes of a pack, with code for the running Node. `fields` go into its index. */
export function writePack(fields, sources, zippedMaps) {
  const texts = sources.map((source) => Buffer.from(source));
  const codes = [];
  const chunks = [];
  let [lineOffset, textAt, codeAt] = [1, 0, texts.reduce((sum, { length }) => sum + length, 0)];
  for (const [i, source] of sources.entries()) {
    codes.push(codeOf(source, { filename: 'brine/dist/lib/brine.pack', lineOffset }));
    chunks.push([lineOffset, textAt, texts[i].length, codeAt, codes[i].length]);
    lineOffset += source.split('\n').length - 1;
    textAt += texts[i].length;
    codeAt += codes[i].length;
  }
  const index = {
    ...fields,
    node: `${process.version}-${process.arch}`,
    // V8 accepts or refuses this as it would the rest.
    probe: codeOf('0').toString('base64'),
    chunks,
    sourceMaps: [codeAt, zippedMaps.length],
  };
  const line = `${JSON.stringify(index)}\n`;
  const head = Buffer.from(String(line.length).padStart(LENGTH_DIGITS) + line);
  return Buffer.concat([head, ...texts, ...codes, zippedMaps]);
}

/** The length that the open pack's index gives it, or undefined if that cannot be read. */
export function lengthOfPack(descriptor) {
  function read(position, length) {
    const bytes = Buffer.alloc(length);
    readvSync(descriptor, [bytes], position);
    return bytes.toString('latin1');
  }
  const indexLength = Number(read(0, LENGTH_DIGITS));
  const last =
    indexLength > 0 && /"sourceMaps":\[(\d+),(\d+)\]/.exec(read(LENGTH_DIGITS, indexLength));
  return last ? LENGTH_DIGITS + indexLength + Number(last[1]) + Number(last[2]) : undefined;
}

/** The same pack, with code for the running Node. */
export function recompilePack(bytes) {
  const start = LENGTH_DIGITS + Number(bytes.toString('latin1', 0, LENGTH_DIGITS));
  const index = JSON.parse(bytes.toString('latin1', LENGTH_DIGITS, start));
  const part = (at, length) => bytes.subarray(start + at, start + at + length);
  const sources = index.chunks.map(([, at, length]) => part(at, length).toString());
  return writePack(index, sources, part(...index.sourceMaps));
}
