// Starts the program that has this file's name, from lib/brine.pack; scripts/pack.mjs gives the layout.
// Under another version of Node, V8 refuses the stored code and compiles the source.

// Without a listener, Node answers this signal by opening a debugger's port, which has no login.
process.on('SIGUSR1', () => {});

const { openSync, readvSync } = require('node:fs');
const path = require('node:path');
const { setFlagsFromString } = require('node:v8');
const { Script } = require('node:vm');

const LENGTH_DIGITS = 8;
/**
 * How much of a function's bytecode runs before V8 optimises it. Node 20 is so eager that a third of
 * a state run's processor time went on code that was never used. Later versions have no such flag.
 */
const BUDGET = { standard: 67_584, reluctant: 1_500_000 };
/** After this much processor time, a process is taken to have much more of the same to do. */
const EAGER_AFTER_MS = { brine: 250, 'pillar-worker': 250, other: 3000 };

// A child process gets this file and the pack from its parent, as descriptors 4 and 5, and the name
// of its program and the parent's folder as arguments: see packages/common/src/child/child.ts.
const isChild = __filename === '/proc/self/fd/4';
const [name, folder] = isChild
  ? process.argv.slice(2)
  : [path.basename(__filename, '.cjs'), __dirname];
const filename = path.join(folder, 'lib', 'brine.pack');
// Both stay open, so that a program and its children keep their build when an upgrade replaces it.
const descriptors = isChild ? [4, 5] : [openSync(__filename, 'r'), openSync(filename, 'r')];
const [, file] = descriptors;
globalThis.brineBuild = { folder, descriptors };

function read(position, length) {
  const bytes = Buffer.allocUnsafe(length);
  // `readSync` checks its arguments so often that V8 would start its optimiser, which takes 3.5 MB.
  if (readvSync(file, [bytes], position) < length) throw new Error(`${filename} is cut short`);
  return bytes;
}

const indexLength = Number(read(0, LENGTH_DIGITS).toString());
const { programs, chunks, sourceMaps } = JSON.parse(read(LENGTH_DIGITS, indexLength).toString());
const start = LENGTH_DIGITS + indexLength;
const loaded = new Map();
// node:module takes milliseconds to load, and only a child's own `require` looks in the wrong place.
const requireInstalled = isChild ? require('node:module').createRequire(filename) : require;
const importFile = (url) => import(url);

function chunk(number) {
  if (!loaded.has(number)) {
    const [lineOffset, textAt, textLength, codeAt, codeLength] = chunks[number];
    const source = read(start + textAt, textLength).toString();
    const cachedData = read(start + codeAt, codeLength);
    const evaluate = new Script(source, { filename, lineOffset, cachedData }).runInThisContext();
    loaded.set(number, evaluate(chunk, importChunk, importFile, requireInstalled, folder));
  }
  return loaded.get(number);
}

const PLACE_IN_PACK = /(?:\/[^(\n]*|brine\/dist\/lib)\/brine\.pack:(\d+):(\d+)/g;
let maps;

/** A stack trace with each place in the pack as `packages/….ts:LINE:COLUMN`. */
globalThis.brineMapStack = (stack) =>
  stack.replace(PLACE_IN_PACK, (place, line, column) => {
    const { SourceMap } = require('node:module');
    const [at, length] = sourceMaps;
    maps ??= JSON.parse(require('node:zlib').gunzipSync(read(start + at, length)));
    const number = chunks.findLastIndex(([lineOffset]) => lineOffset < line);
    if (!(maps[number] instanceof SourceMap)) maps[number] = new SourceMap(maps[number]);
    // Maps count from 0, and lack the first line of a chunk.
    const found = maps[number].findEntry(line - chunks[number][0] - 2, column - 1);
    if (!found.originalSource) return place;
    const source = found.originalSource.replace(/^\.\.\//, '');
    return `${source}:${found.originalLine + 1}:${found.originalColumn + 1}`;
  });

process.on('uncaughtExceptionMonitor', (error) => {
  if (typeof error?.stack === 'string') error.stack = globalThis.brineMapStack(error.stack);
});

function setBudget(bytes) {
  if (process.version.startsWith('v20.')) setFlagsFromString(`--interrupt-budget=${bytes}`);
}

/** V8 takes stored code, Node's own too, only under the flags that it was compiled with. */
function importChunk(number) {
  if (loaded.has(number)) return loaded.get(number);
  setBudget(BUDGET.standard);
  const exported = chunk(number);
  setBudget(BUDGET.reluctant);
  return exported;
}

const eagerAfterMs = EAGER_AFTER_MS[name] ?? EAGER_AFTER_MS.other;
const watch = setInterval(() => {
  if (process.cpuUsage().user < eagerAfterMs * 1000) return;
  BUDGET.reluctant = BUDGET.standard;
  setBudget(BUDGET.standard);
  clearInterval(watch);
}, eagerAfterMs / 2).unref();

// Its heap has its limit by now, and V8 would refuse the stored code under that flag.
if (name === 'pillar-worker') setFlagsFromString('--max-old-space-size=0');
importChunk(programs[name]);
