// Starts the bundle in lib/ that has this file's name, from V8's code cache. Under another version
// of Node, V8 refuses the cache and compiles the source.
const { readFileSync } = require('node:fs');
const path = require('node:path');
const { Script } = require('node:vm');

const STAMP_LENGTH = 64;

const stem = path.join(__dirname, 'lib', path.basename(__filename, '.cjs'));
const source = readFileSync(`${stem}.js`, 'utf8');
const cache = readFileSync(`${stem}.cache`);
// V8 itself compares only the source's length, and would run the code of another build.
const belongs = source.endsWith(cache.toString('latin1', 0, STAMP_LENGTH));
const cachedData = belongs ? cache.subarray(STAMP_LENGTH) : undefined;
const script = new Script(source, { filename: `${stem}.js`, cachedData });
script.runInThisContext()(exports, require, module, __filename, __dirname);
