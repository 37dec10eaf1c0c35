// Runs bench/NAME.ts, bundled as the programs are.
import { spawnSync } from 'node:child_process';
import { bundle, root } from './bundle.mjs';

const [name, ...args] = process.argv.slice(2);
await bundle({ [`bench/${name}`]: `bench/${name}.ts` });
const ran = spawnSync(process.execPath, [`${root}dist/bench/${name}.cjs`, ...args], {
  stdio: 'inherit',
});
process.exitCode = ran.status ?? 1;
