import { readdirSync, readFileSync } from 'node:fs';
import { bundle, root, writeOutput } from './bundle.mjs';
import { pack } from './pack.mjs';

const PROGRAMS = {
  brine: 'packages/master/src/cli/brine.ts',
  'brine-call': 'packages/minion/src/cli/brine-call.ts',
  'brine-cp': 'packages/master/src/cli/brine-cp.ts',
  'brine-key': 'packages/master/src/cli/brine-key.ts',
  'brine-master': 'packages/master/src/cli/brine-master.ts',
  'brine-minion': 'packages/minion/src/cli/brine-minion.ts',
  'brine-run': 'packages/master/src/cli/brine-run.ts',
};
/** A parent starts these from the pack that it has open. */
const CHILDREN = {
  'minion-worker': 'packages/minion/src/jobs/worker.ts',
  'tree-worker': 'packages/minion/src/cli/tree-worker.ts',
  'pillar-worker': 'packages/master/src/render/worker.ts',
  'runner-worker': 'packages/master/src/runners/launched.ts',
};

/**
 * A shell script and JavaScript at once. Node raises its soft limit on open files as it starts, so
 * the shell first notes the limit that the programs which Brine runs are to have.
 */
const PREAMBLE = `#!/bin/sh
':' //; BRINE_NOFILE=$(ulimit -Sn) exec node "$0" "$@"
`;

const PUBLIC = `${root}packages/minion/src/public-api/`;
const PYTHON = `${root}packages/minion/src/extensions/python/runtime/`;

const pythonFiles = readdirSync(PYTHON, { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.py'))
  .map((name) => [name, readFileSync(PYTHON + name, 'utf8')]);
const { 'main.py': main, ...sources } = Object.fromEntries(pythonFiles);
const PYTHON_RUNTIME = JSON.stringify(`SOURCES = ${JSON.stringify(sources)}\n${main}`);

// Sharing would cut `brine` into six times as many chunks, and cost each command 10 ms.
const { brine, ...others } = PROGRAMS;
const [packed, api] = await Promise.all([
  pack([{ brine }, { ...others, ...CHILDREN }], { PYTHON_RUNTIME }),
  bundle({ api: `${PUBLIC}entry.ts` }, { format: 'esm' }),
]);
writeOutput('lib/brine.pack', packed);
const launcher = readFileSync(`${root}scripts/launcher.cjs`, 'utf8');
for (const name of Object.keys(PROGRAMS)) writeOutput(`${name}.cjs`, PREAMBLE + launcher, 0o755);
writeOutput('api.mjs', api.get('api'));
writeOutput('api.d.mts', readFileSync(`${PUBLIC}brine.d.ts`));
// A minion of 0.1.0 that is still running starts its workers by this path.
writeOutput('minion-worker.cjs', launcher);
