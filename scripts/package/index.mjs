// `npm run package`: builds the .deb, the .rpm and the tarball. docs/releasing.md says how to use it.
import { copyFileSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import { manifest, root } from '../bundle.mjs';
import { findAddons } from './addons.mjs';
import { FORMATS } from './formats.mjs';
import { inspectNode } from './node.mjs';
import { stage } from './stage.mjs';
import { output, PackagingError } from './system.mjs';

/** npm runs scripts in the checkout, and notes where it was started. */
const fromCaller = (path) => resolve(process.env.INIT_CWD ?? '.', path);

const matching = (pattern, expected) => (text) => {
  if (pattern.test(text)) return text;
  throw new InvalidArgumentError(`Expected ${expected}.`);
};

const options = new Command('npm run package --')
  .description('Build packages that carry their own Node.')
  .option('--out <dir>', 'where to put them', fromCaller, `${root}release`)
  .option('--node <path>', 'the Node that they carry', fromCaller, process.execPath)
  .addOption(new Option('--only <format...>', 'build only these').choices(Object.keys(FORMATS)))
  .option(
    '--set-version <version>',
    "Brine's version, in place of that in package.json",
    matching(/^\d+\.\d+\.\d+([-+][\da-z.]+)?$/i, 'a version such as 1.2.3, 1.2.3-rc.1 or 1.2.3+2'),
    manifest.version,
  )
  .option(
    '--maintainer <name>',
    'whom the packages name as their maker',
    matching(/^[^<>\n]+ <[^<>\s]+@[^<>\s]+>$/, "'NAME <ADDRESS>'"),
    'Unnamed packager <unnamed@example.invalid>',
  )
  .parse()
  .opts();

async function buildAll(scratch) {
  const formats = Object.entries(FORMATS).filter(([name]) => options.only?.includes(name) ?? true);
  for (const [name, { program }] of formats) {
    await output([program, '--version']).catch(({ message }) => {
      throw new PackagingError(`${message}. Install it, or leave out ${name} with --only.`);
    });
  }
  const node = await inspectNode(options.node);
  mkdirSync(options.out, { recursive: true });
  const { SOURCE_DATE_EPOCH } = process.env;
  const release = {
    node,
    addons: await findAddons(node.arch, `${scratch}/addons`),
    version: options.setVersion,
    maintainer: options.maintainer,
    date: SOURCE_DATE_EPOCH ? new Date(SOURCE_DATE_EPOCH * 1000) : new Date(),
  };
  await stage(`${scratch}/staged`, release);
  const outcomes = await Promise.allSettled(
    formats.map(async ([name, { build }]) => {
      await output(['cp', '--archive', '--link', `${scratch}/staged`, `${scratch}/${name}`]);
      return build(`${scratch}/${name}`, scratch, release);
    }),
  );
  for (const { reason } of outcomes) if (reason) throw reason;
  // Only whole files take these names, as the folder may be a repository that hosts read.
  for (const { value: name } of outcomes) {
    const path = join(options.out, name);
    copyFileSync(join(scratch, name), `${path}.part`);
    renameSync(`${path}.part`, path);
    console.log(path);
  }
}

process.umask(0o022);
const scratch = mkdtempSync(join(tmpdir(), 'brine-package-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true, maxRetries: 3 }));
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
await buildAll(scratch).catch((error) => {
  if (!(error instanceof PackagingError || error.syscall)) throw error;
  console.error(`ERROR: ${error.message}`);
  process.exitCode = 1;
});
