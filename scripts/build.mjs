import { bundle } from './bundle.mjs';

const programs = (role, ...names) =>
  names.map((name) => [name, `packages/${role}/src/cli/${name}.ts`]);

await Promise.all([
  bundle(
    Object.fromEntries([
      ...programs('master', 'brine', 'brine-cp', 'brine-key', 'brine-master', 'brine-run'),
      ...programs('minion', 'brine-call', 'brine-minion'),
    ]),
    { banner: { js: '#!/usr/bin/env node' } },
  ),
  bundle({
    'minion-worker': 'packages/minion/src/daemon/worker.ts',
    'pillar-worker': 'packages/master/src/pillar/worker.ts',
    'piscina-worker': 'node_modules/piscina/dist/worker.js',
  }),
]);
