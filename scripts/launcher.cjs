// Starts the pack in lib/ that has this file's name; scripts/pack.mjs gives its layout. Under another
// version of Node, V8 refuses the stored code and compiles the source.
const { openSync, readSync } = require('node:fs');
const path = require('node:path');
const { Script } = require('node:vm');

const LENGTH_DIGITS = 8;

const filename = path.join(__dirname, 'lib', `${path.basename(__filename, '.cjs')}.pack`);
// It stays open, so that a program goes on with its own build while an upgrade replaces the file.
const file = openSync(filename, 'r');

function read(position, length) {
  const bytes = Buffer.allocUnsafe(length);
  if (readSync(file, bytes, 0, length, position) < length)
    throw new Error(`${filename} is cut short`);
  return bytes;
}

const indexLength = Number(read(0, LENGTH_DIGITS).toString());
const index = JSON.parse(read(LENGTH_DIGITS, indexLength).toString());
const start = LENGTH_DIGITS + indexLength;
const loaded = new Map();

function chunk(number) {
  if (!loaded.has(number)) {
    const [lineOffset, textAt, textLength, codeAt, codeLength] = index[number];
    const source = read(start + textAt, textLength).toString();
    const cachedData = read(start + codeAt, codeLength);
    const evaluate = new Script(source, { filename, lineOffset, cachedData }).runInThisContext();
    loaded.set(number, evaluate(chunk, require, __filename, __dirname));
  }
  return loaded.get(number);
}

// The mark makes piscina take `default` for the default export.
module.exports = { __esModule: true, ...chunk(0) };
