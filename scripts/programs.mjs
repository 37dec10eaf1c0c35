import { readdirSync, readFileSync } from 'node:fs';
import { transform } from 'esbuild';
import { root } from './bundle.mjs';
import { pack } from './pack.mjs';

const ENTRY_POINTS = {
  brine: 'packages/master/src/cli/brine.ts',
  'brine-call': 'packages/minion/src/cli/brine-call.ts',
  'brine-cp': 'packages/master/src/cli/brine-cp.ts',
  'brine-key': 'packages/master/src/cli/brine-key.ts',
  'brine-master': 'packages/master/src/cli/brine-master.ts',
  'brine-minion': 'packages/minion/src/cli/brine-minion.ts',
  'brine-run': 'packages/master/src/cli/brine-run.ts',
};
export const PROGRAMS = Object.keys(ENTRY_POINTS);

/** A parent starts these from the pack that it has open. */
const CHILDREN = {
  'minion-worker': 'packages/minion/src/jobs/worker.ts',
  'beacon-worker': 'packages/minion/src/beacons/worker.ts',
  'tree-worker': 'packages/minion/src/cli/tree-worker.ts',
  'returner-worker': 'packages/minion/src/cli/returner-worker.ts',
  'pillar-worker': 'packages/master/src/render/worker.ts',
  'runner-worker': 'packages/master/src/runners/launched.ts',
};

const PYTHON = `${root}packages/minion/src/extensions/python/runtime/`;

function pythonRuntime() {
  const files = readdirSync(PYTHON, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.py'))
    .sort()
    .map((name) => [name, readFileSync(PYTHON + name, 'utf8')]);
  const { 'main.py': main, ...sources } = Object.fromEntries(files);
  return `SOURCES = ${JSON.stringify(sources)}\n${main}`;
}

/** The pack of all programs, as `pack` gives it. */
export function packPrograms({ plugins = [], addons = [], nodeVersion = process.version } = {}) {
  // Sharing would cut `brine` into six times as many chunks, and cost each command 10 ms.
  const { brine, ...others } = ENTRY_POINTS;
  const groups = [
    { brine },
    { ...others, ...CHILDREN },
    { 'pack-cache': 'scripts/pack-cache.mjs' },
  ];
  const constants = { PYTHON_RUNTIME: JSON.stringify(pythonRuntime()) };
  return pack(groups, { constants, plugins, addons, nodeVersion });
}

/** The launcher, in syntax that a Node which is too old can parse, so that it can say so. */
export async function launcherText() {
  const parts = ['check-node.cjs', 'launcher.cjs'];
  const source = parts.map((name) => readFileSync(`${root}scripts/${name}`, 'utf8')).join('\n');
  const options = { target: 'node10', supported: { 'dynamic-import': true } };
  return (await transform(source, options)).code;
}
