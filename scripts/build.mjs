import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { bundle, PATCHES, root, writeOutput } from './bundle.mjs';

/** These start for each command or job, and a code cache nearly halves the time. */
const STARTED_OFTEN = {
  brine: 'packages/master/src/cli/brine.ts',
  'brine-call': 'packages/minion/src/cli/brine-call.ts',
  'brine-key': 'packages/master/src/cli/brine-key.ts',
  'brine-run': 'packages/master/src/cli/brine-run.ts',
  'minion-worker': 'packages/minion/src/daemon/worker.ts',
  'pillar-worker': 'packages/master/src/pillar/worker.ts',
};
const OTHERS = {
  'brine-cp': 'packages/master/src/cli/brine-cp.ts',
  'brine-master': 'packages/master/src/cli/brine-master.ts',
  'brine-minion': 'packages/minion/src/cli/brine-minion.ts',
  'import-module': 'packages/common/src/files/import-module.ts',
  'piscina-worker': 'node_modules/piscina/dist/worker.js',
};

const PUBLIC = `${root}packages/minion/src/public/`;
const PYTHON = `${root}packages/minion/src/python/runtime/`;

const importsApart = {
  name: 'imports-apart',
  setup(bundler) {
    bundler.onResolve({ filter: /[/]import-module\.ts$/ }, () => ({
      path: './import-module.cjs',
      external: true,
    }));
  },
};

function writeScript(name, text) {
  if (name.startsWith('brine')) writeOutput(`${name}.cjs`, `#!/usr/bin/env node\n${text}`, 0o755);
  else writeOutput(`${name}.cjs`, text);
}

function writeCached(name, text) {
  const stamp = createHash('sha256').update(text).digest('hex');
  const source = `(function (exports, require, module, __filename, __dirname) {${text}\n}) // ${stamp}`;
  // Every function is compiled now. The flag is put back first, as the cache records the flags.
  setFlagsFromString('--no-lazy');
  const script = new Script(source, { filename: `brine/dist/lib/${name}.js` });
  setFlagsFromString('--lazy');
  writeOutput(`lib/${name}.js`, source);
  writeOutput(`lib/${name}.cache`, Buffer.concat([Buffer.from(stamp), script.createCachedData()]));
  writeScript(name, readFileSync(`${root}scripts/launcher.cjs`, 'utf8'));
}

const [often, others, api] = await Promise.all([
  bundle(STARTED_OFTEN, {
    plugins: [...PATCHES, importsApart],
    supported: { 'dynamic-import': false },
  }),
  bundle(OTHERS),
  bundle({ api: `${PUBLIC}entry.ts` }, { format: 'esm' }),
]);
for (const [name, text] of others) writeScript(name, text);
for (const [name, text] of often) writeCached(name, text);
writeOutput('api.mjs', api.get('api'));
writeOutput('api.d.mts', readFileSync(`${PUBLIC}brine.d.ts`));
for (const name of readdirSync(PYTHON, { recursive: true, encoding: 'utf8' })) {
  if (name.endsWith('.py')) writeOutput(`python/${name}`, readFileSync(PYTHON + name));
}
