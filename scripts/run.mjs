// Runs a TypeScript file of this checkout, bundled as the programs are.
import { spawn } from 'node:child_process';
import { rmSync } from 'node:fs';
import { bundle, root, writeOutput } from './bundle.mjs';
import { withSharedShapes } from './spreads.mjs';

const [file, ...args] = process.argv.slice(2);
const [[name, text]] = await bundle([file], {
  define: { 'import.meta.url': 'ownUrl' },
  banner: { js: "const ownUrl = require('node:url').pathToFileURL(__filename).href;" },
});
const script = writeOutput(`scripts/${name}.${process.pid}.cjs`, withSharedShapes(text));
process.on('exit', () => rmSync(script));
const child = spawn(process.execPath, [script, ...args], { cwd: root, stdio: 'inherit' });
// The script may have daemons to stop and folders to remove before the prompt comes back.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => child.kill(signal));
child.on('exit', (status) => (process.exitCode = status ?? 1));
