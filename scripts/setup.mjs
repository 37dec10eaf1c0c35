// Installs the locked dependencies unless they are there, then builds. It uses nothing but Node.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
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
await import('./build.mjs');
