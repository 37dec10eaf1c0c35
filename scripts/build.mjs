// Builds dist/, which is what the tests run and what npm installs.
import { readFileSync } from 'node:fs';
import { bundle, root, writeOutput } from './bundle.mjs';
import { libraryNotices } from './notices.mjs';
import { launcherText, packPrograms, PROGRAMS } from './programs.mjs';

/**
 * A shell script and JavaScript at once. Node raises its soft limit on open files as it starts, so
 * the shell first notes the limit that the programs which Brine runs are to have.
 */
const PREAMBLE = `#!/bin/sh
':' //; BRINE_NOFILE=$(ulimit -Sn) exec node "$0" "$@"
`;

const PUBLIC = `${root}packages/minion/src/public-api/`;

const [packed, launcher, api] = await Promise.all([
  packPrograms(),
  launcherText(),
  bundle({ api: `${PUBLIC}entry.ts` }, { format: 'esm' }),
]);
writeOutput('lib/brine.pack', packed.bytes);
writeOutput('NOTICES.txt', libraryNotices(packed.inputs));
for (const name of PROGRAMS) writeOutput(`${name}.cjs`, PREAMBLE + launcher, 0o755);
writeOutput('api.mjs', api.get('api'));
writeOutput('api.d.mts', readFileSync(`${PUBLIC}brine.d.ts`));
// A minion of 0.1.0 that is still running starts its workers by this path.
writeOutput('minion-worker.cjs', launcher);
