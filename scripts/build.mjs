import { bundle } from './bundle.mjs';

await bundle(
  { 'brine-call': 'packages/minion/src/cli/brine-call.ts' },
  { banner: { js: '#!/usr/bin/env node' } },
);
