// Starts the pack in lib/ that has this file's name; scripts/pack.mjs gives its layout. Under another
// version of Node, V8 refuses the stored code and compiles the source.
const { openSync, readSync } = require('node:fs');
const path = require('node:path');
const { setFlagsFromString } = require('node:v8');
const { Script } = require('node:vm');

const LENGTH_DIGITS = 8;
/**
 * How much of a function's bytecode runs before V8 optimises it. Node 20 is so eager that a third of
 * a state run's processor time went on code that was never used. Later versions have no such flag.
 */
const BUDGET = { standard: 67_584, patient: 1_500_000 };
const LASTING_MICROSECONDS = 3_000_000;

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
    loaded.set(number, evaluate(chunk, importChunk, require, __filename, __dirname));
  }
  return loaded.get(number);
}

/** It runs the same code for each minion, which repays being optimised early. */
const isPillarWorker = path.basename(__filename) === 'pillar-worker.cjs';

function setBudget(bytes) {
  if (process.version.startsWith('v20.') && !isPillarWorker)
    setFlagsFromString(`--interrupt-budget=${bytes}`);
}

/** V8 takes stored code, Node's own too, only under the flags that it was compiled with. */
function importChunk(number) {
  if (loaded.has(number)) return loaded.get(number);
  setBudget(BUDGET.standard);
  const exported = chunk(number);
  setBudget(BUDGET.patient);
  return exported;
}

// Patience ends for a process that has much to do, such as the master of a large fleet.
const watch = setInterval(() => {
  if (process.cpuUsage().user < LASTING_MICROSECONDS) return;
  BUDGET.patient = BUDGET.standard;
  setBudget(BUDGET.standard);
  clearInterval(watch);
}, 2000).unref();

// Its heap has its limit by now, and V8 would refuse the stored code under that flag.
if (isPillarWorker) setFlagsFromString('--max-old-space-size=0');
importChunk(0);
