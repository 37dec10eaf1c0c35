// Installs the locked dependencies unless they are there, then builds. It uses nothing but Node,
// in syntax that one which is too old can parse, so that it can say so.
require('./check-node.cjs');
const { spawnSync } = require('node:child_process');
const { existsSync, readFileSync } = require('node:fs');
const path = require('node:path');

const root = path.join(__dirname, '../');
const manifestIn = (folder) => JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
const { dependencies, devDependencies } = manifestIn(root);

function isInstalled([name, version]) {
  const folder = `${root}node_modules/${name}`;
  return existsSync(`${folder}/package.json`) && manifestIn(folder).version === version;
}

const wanted = Object.entries({ ...dependencies, ...devDependencies });
if (!wanted.every(isInstalled) || !existsSync(`${root}node_modules/@brine/common`)) {
  // In an install from git, npm passes its own flags down, such as --global and --install-links.
  const flags = [
    '--global=false',
    '--location=project',
    '--install-links=false',
    '--dry-run=false',
  ];
  const { status } = spawnSync(
    'npm',
    ['ci', '--ignore-scripts', '--include=dev', '--include=optional', '--prefix', root, ...flags],
    { cwd: root, stdio: ['ignore', 2, 2] },
  );
  if (status !== 0) process.exit(1);
}
void import('./build.mjs');
