// Runs the tests on an instrumented copy of the checkout, and reports what of packages/*/src ran.
// Arguments go to vitest.
//
// Each probe sets its own byte of one shared file as soon as it first runs. V8's coverage and
// Istanbul's are written at exit, so they would lose every daemon and worker that is killed.
import { execFileSync, spawnSync } from 'node:child_process';
import {
  chmodSync,
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { root } from '../bundle.mjs';
import { instrument } from './instrument.mjs';
import { neverRan, summary } from './report.mjs';

const output = `${root}coverage/`;
const copy = `${output}checkout/`;
/** A folder of its own, which test/support/machine.ts shares with its machines. */
const hitsFolder = `${output}hits`;
const hitsFile = `${hitsFolder}/probes`;

/** It keeps its own `writeSync`, as a dry run replaces the module's. */
const PROBE = `
import fs from 'node:fs';
const { writeSync } = fs;
const seen = fs.readFileSync(${JSON.stringify(hitsFile)});
let file;
try {
  file = fs.openSync(${JSON.stringify(hitsFile)}, 'r+');
} catch {
  // A test may have made the file system read-only. Such a process goes uncounted.
  seen.fill(1);
}
export function $ran(number) {
  if (seen[number]) return;
  seen[number] = 1;
  try {
    writeSync(file, seen, number, 1, number);
  } catch {
    // Or it may have limited the size of files.
  }
}
`;

rmSync(output, { recursive: true, force: true });
mkdirSync(hitsFolder, { recursive: true });
for (const name of readdirSync(root)) {
  if (['.git', 'coverage', 'dist', 'node_modules'].includes(name)) continue;
  cpSync(root + name, copy + name, { recursive: true, verbatimSymlinks: true });
}
// Not a symbolic link, since the links in node_modules/@brine must lead to the copy's packages.
execFileSync('cp', ['--archive', '--link', `${root}node_modules`, copy]);

const probes = [];
const lines = new Map();
for (const name of readdirSync(`${copy}packages`, { recursive: true, encoding: 'utf8' }).sort()) {
  if (!/^\w+\/src\/.*(?<!\.test|\.d)\.ts$/.test(name)) continue;
  const file = `packages/${name}`;
  const source = readFileSync(copy + file, 'utf8');
  lines.set(file, source.split('\n'));
  const header = `import { $ran } from ${JSON.stringify(`${copy}probe.mjs`)};`;
  writeFileSync(copy + file, header + instrument(file, source, probes));
}
writeFileSync(`${copy}probe.mjs`, PROBE);
writeFileSync(hitsFile, Buffer.alloc(probes.length));
// Some tests run the programs as other users.
chmodSync(hitsFile, 0o666);

const options = { cwd: copy, stdio: 'inherit', env: { ...process.env, TEST_COVERAGE: hitsFolder } };
execFileSync(process.execPath, ['scripts/build.mjs'], options);
const { status } = spawnSync(
  'node_modules/.bin/vitest',
  ['run', ...process.argv.slice(2)],
  options,
);
rmSync(copy, { recursive: true });

const hits = readFileSync(hitsFile);
const results = probes.map((probe, number) => ({ ...probe, ran: hits[number] === 1 }));
writeFileSync(`${output}summary.txt`, `${summary(results)}\n`);
for (const kind of ['function', 'statement']) {
  writeFileSync(
    `${output}${kind}s.txt`,
    neverRan(results, kind, (file) => lines.get(file)),
  );
}
console.log(summary(results));
console.log('What never ran is listed in coverage/functions.txt and coverage/statements.txt.');
process.exitCode = status ?? 1;
