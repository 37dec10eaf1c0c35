// Runs a TypeScript file of this checkout, bundled as the programs are.
import { spawnSync } from 'node:child_process';
import { bundle, root, writeOutput } from './bundle.mjs';

const [file, ...args] = process.argv.slice(2);
const [[name, text]] = await bundle([file], {
  define: { 'import.meta.url': 'ownUrl' },
  banner: { js: "const ownUrl = require('node:url').pathToFileURL(__filename).href;" },
});
const script = writeOutput(`scripts/${name}.cjs`, text);
const { status } = spawnSync(process.execPath, [script, ...args], { cwd: root, stdio: 'inherit' });
process.exitCode = status ?? 1;
