// Starts the program that has this file's name, from lib/brine.pack; pack-file.mjs gives the layout.

// Without a listener, Node answers this signal by opening a debugger's port, which has no login.
process.on('SIGUSR1', () => {});

const { existsSync, openSync, readvSync, realpathSync, writeFileSync } = require('node:fs');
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

// A child process gets this file, the pack and the native add-ons from its parent, as descriptors from
// 5 on, and its program's name and the parent's folder as arguments: see common/src/child/child.ts.
const isChild = __filename === '/proc/self/fd/5';
const [name, folder] = isChild
  ? process.argv.slice(2)
  : [path.basename(__filename, '.cjs'), __dirname];
const filename = path.join(folder, 'lib', 'brine.pack');
// node:module takes milliseconds to load, and only a child's own `require` looks in the wrong place.
const requireInstalled = isChild ? require('node:module').createRequire(filename) : require;
const importFile = (url) => import(url);

const textOf = (bytes) => Buffer.from(bytes.buffer).toString();

function openPack(descriptor) {
  function readAt(position, length) {
    // `Buffer.allocUnsafe` and `readSync` check their arguments so often that V8 would start its
    // optimiser, which takes 3.5 MB.
    const bytes = new Uint8Array(length);
    if (readvSync(descriptor, [bytes], position) === length) return bytes;
    console.error(`${realpathSync(`/proc/self/fd/${descriptor}`)} is cut short`);
    process.exit(1);
  }
  const indexLength = Number(textOf(readAt(0, LENGTH_DIGITS)));
  const index = JSON.parse(textOf(readAt(LENGTH_DIGITS, indexLength)));
  const read = (at, length) => readAt(LENGTH_DIGITS + indexLength + at, length);
  // V8 would accept code from another release of Node that has the same V8, and might crash on it.
  const isSameNode = index.node === `${process.version}-${process.arch}`;
  const loaded = new Map();

  function chunk(number) {
    if (!loaded.has(number)) {
      const [lineOffset, textAt, textLength, codeAt, codeLength] = index.chunks[number];
      const source = textOf(read(textAt, textLength));
      const cachedData = isSameNode ? read(codeAt, codeLength) : undefined;
      const evaluate = new Script(source, { filename, lineOffset, cachedData }).runInThisContext();
      loaded.set(number, evaluate(chunk, importChunk, importFile, requireInstalled, folder));
    }
    return loaded.get(number);
  }

  const codeFits = () =>
    isSameNode &&
    !new Script('0', { cachedData: Buffer.from(index.probe, 'base64') }).cachedDataRejected;
  return { descriptor, index, read, loaded, chunk, codeFits };
}

/** The installed pack or, under another Node or other flags, a copy of it that was compiled for those. */
function openFastestPack() {
  const installed = openPack(openSync(filename, 'r'));
  if (installed.codeFits()) return installed;
  const { programs, id } = installed.index;
  const copy = installed.chunk(programs['pack-cache']).openRecompiled(installed.descriptor, id);
  return copy === undefined ? installed : openPack(copy);
}

const { descriptor, index, read, loaded, chunk } = isChild ? openPack(6) : openFastestPack();
const { programs, chunks, sourceMaps, addons } = index;
// All stay open, so that a program and its children keep their build when an upgrade replaces it.
const addonDescriptors = addons.map((addon, i) =>
  isChild ? 7 + i : openSync(path.join(folder, 'lib', addon), 'r'),
);
globalThis.brineBuild = {
  folder,
  descriptors: [isChild ? 5 : openSync(__filename, 'r'), descriptor, ...addonDescriptors],
  loadAddon(addon) {
    const module = { exports: {} };
    const open = `/proc/self/fd/${addonDescriptors[addons.indexOf(addon)]}`;
    process.dlopen(module, hasProc ? open : path.join(folder, 'lib', addon));
    return module.exports;
  },
};

// A chroot may have no /proc.
const hasProc = existsSync('/proc/self/fd');
try {
  // For `top` and `pgrep`, which would show `exe` or `MainThread`.
  writeFileSync('/proc/self/comm', isChild ? 'brine-worker' : name);
} catch {
  // A sandbox may forbid it.
}

const PLACE_IN_PACK = /(?:\/[^(\n]*|brine\/dist\/lib)\/brine\.pack:(\d+):(\d+)/g;
let maps;

/** A stack trace with each place in the pack as `packages/….ts:LINE:COLUMN`. */
globalThis.brineMapStack = (stack) =>
  stack.replace(PLACE_IN_PACK, (place, line, column) => {
    const { SourceMap } = require('node:module');
    const [at, length] = sourceMaps;
    maps ??= JSON.parse(require('node:zlib').gunzipSync(read(at, length)));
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
