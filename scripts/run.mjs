// Runs a TypeScript file of this checkout, bundled as the programs are.
import { spawnSync } from 'node:child_process';
import { bundle, root } from './bundle.mjs';

const [file, ...args] = process.argv.slice(2);
const name = file.replace(/\.ts$/, '');
await bundle({ [name]: file });
const ran = spawnSync(process.execPath, [`${root}dist/${name}.cjs`, ...args], {
  cwd: root,
  stdio: 'inherit',
});
process.exitCode = ran.status ?? 1;
