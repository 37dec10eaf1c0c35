// The tree that all three packages are made of: `etc` and `usr`, as they are installed.
import { chmodSync, copyFileSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { lstatSync, symlinkSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { bundle, patch, root } from '../bundle.mjs';
import { libraryNotices } from '../notices.mjs';
import { launcherText, packPrograms, PROGRAMS } from '../programs.mjs';
import { ADDON_NOTICE, ADDON_PLUGINS } from './addons.mjs';
import { manPage } from './manual.mjs';
import { CLEAN_ENVIRONMENT } from './node.mjs';
import { fillIn, output, writeFile } from './system.mjs';

export const ROLES = ['master', 'minion'];

export const packagingFile = (name) => readFileSync(`${root}packaging/${name}`, 'utf8');

/** The files under `folder`, by their paths within it. */
export const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => lstatSync(`${folder}/${name}`).isFile())
    .sort();

async function stagePrograms(usr, { node, addons, version }) {
  const home = `${usr}/lib/brine`;
  const withVersion = patch('version', /common\/src\/version\.ts$/, (source) =>
    source.replace('manifest.version', JSON.stringify(version)),
  );
  const { bytes, inputs } = await packPrograms({
    plugins: [withVersion, ...ADDON_PLUGINS],
    addons: [...addons.keys()],
    nodeVersion: node.version,
  });
  const packPath = `${home}/lib/brine.pack`;
  writeFile(packPath, bytes);
  for (const [name, path] of addons) writeFile(`${home}/lib/${name}`, readFileSync(path));
  copyFileSync(node.path, `${home}/node`);
  chmodSync(`${home}/node`, 0o755);
  await output([`${home}/node`, `${root}scripts/package/recompile.mjs`, packPath], {
    env: CLEAN_ENVIRONMENT,
  });

  const launcher = await launcherText();
  for (const NAME of PROGRAMS) {
    writeFile(`${home}/${NAME}.cjs`, launcher);
    writeFile(`${usr}/bin/${NAME}`, fillIn(packagingFile('program.sh'), { NAME }), 0o755);
  }
  for (const name of ['add-user', 'restart-daemons'])
    writeFile(`${home}/${name}`, packagingFile(name), 0o755);
  writeFile(
    `${usr}/share/doc/brine/copyright`,
    libraryNotices(inputs, [ADDON_NOTICE, node.notice]),
  );
}

/** What the staged programs say of themselves. */
async function stageHelp(usr, release) {
  const ask = (name, ...args) =>
    output([`${usr}/bin/${name}`, ...args], { env: CLEAN_ENVIRONMENT });
  const completions = `${usr}/share/bash-completion/completions`;
  writeFile(`${completions}/brine`, await ask('brine', '--completion', 'bash'));
  writeFile(`${usr}/share/zsh/site-functions/_brine`, await ask('brine', '--completion', 'zsh'));
  for (const name of PROGRAMS) {
    if (name !== 'brine') symlinkSync('brine', `${completions}/${name}`);
    const page = manPage(name, await ask(name, '--help'), release);
    writeFile(`${usr}/share/man/man1/${name}.1.gz`, gzipSync(page, { level: 9 }));
  }
}

async function stageConfig(etc) {
  const [[, code]] = await bundle(['scripts/package/sample-config.ts'], { format: 'esm' });
  const { sampleConfig } = await import(`data:text/javascript,${encodeURIComponent(code)}`);
  for (const role of ROLES) {
    // A config may come to hold passwords.
    writeFile(`${etc}/brine/${role}`, sampleConfig(role), 0o640);
    mkdirSync(`${etc}/brine/${role}.d`, { mode: 0o750 });
  }
  writeFile(`${etc}/logrotate.d/brine`, packagingFile('brine.logrotate'));
}

function stageManual(doc) {
  const within = (folder) => filesIn(root + folder).map((name) => `${folder}/${name}`);
  for (const name of ['README.md', 'CHANGELOG.md', ...within('docs'), ...within('examples')])
    writeFile(`${doc}/${name}`, readFileSync(root + name));
}

export async function stage(tree, release) {
  await stagePrograms(`${tree}/usr`, release);
  await Promise.all([stageHelp(`${tree}/usr`, release), stageConfig(`${tree}/etc`)]);
  stageManual(`${tree}/usr/share/doc/brine`);
  for (const role of ROLES) {
    const unit = `brine-${role}.service`;
    // By its path, so that a copy which npm once put in /usr/local/bin is not started instead.
    const text = packagingFile(unit).replace(/^ExecStart=/m, '$&/usr/bin/');
    writeFile(`${tree}/usr/lib/systemd/system/${unit}`, text);
  }
}
