// The Node that a package carries.
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { root } from '../bundle.mjs';
import { notice } from '../notices.mjs';
import { output, PackagingError } from './system.mjs';

/** Node's names for the processors, with those of dpkg and rpm. */
const ARCHITECTURES = {
  x64: { deb: 'amd64', rpm: 'x86_64' },
  arm64: { deb: 'arm64', rpm: 'aarch64' },
};
/** What every server with glibc has. */
const SYSTEM_LIBRARY = /^(ld-linux.*|linux-vdso|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+))\.so/;
/** From the folder of the program: in Node's own archives, and in NodeSource's packages. */
const LICENCES = ['../LICENSE', '../share/doc/nodejs/LICENSE', '../share/doc/node/LICENSE'];
const DESCRIBE = `const { header, sharedObjects } = process.report.getReport();
  JSON.stringify([process.execPath, process.version, process.arch, header.glibcVersionRuntime, sharedObjects])`;
const ADVICE = "Give --node the program from one of Node's official archives for Linux.";

function noticeOf(path, version) {
  const file = LICENCES.map((place) => resolve(path, '..', place)).find(existsSync);
  if (file) return notice(`Node.js ${version}`, readFileSync(file, 'utf8'));
  console.warn(`${path} has no LICENSE above its folder, so the notices only link to that text.`);
  return notice(
    `Node.js ${version} (MIT)`,
    `https://github.com/nodejs/node/blob/${version}/LICENSE`,
  );
}

/** The environment for that Node, without the settings that would change the code that it compiles. */
export const CLEAN_ENVIRONMENT = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(NODE_|LD_PRELOAD$)/.test(name)),
);

/** Runs the Node at `given`, and refuses one that would not work on other hosts. */
export async function inspectNode(given) {
  const argv = [given, '--require', `${root}scripts/check-node.cjs`, '--print', DESCRIBE];
  const described = await output(argv, { env: CLEAN_ENVIRONMENT });
  if (!described.startsWith('[')) throw new PackagingError(`${given} is not Node`);
  const [path, version, arch, glibc, loaded] = JSON.parse(described);
  if (!ARCHITECTURES[arch] || !glibc)
    throw new PackagingError(`${given} is not for x64 or arm64 with glibc. ${ADVICE}`);
  const names = loaded.map((file) => file.replace(/.*\//, ''));
  const own = names.filter((name) => !SYSTEM_LIBRARY.test(name) && !name.startsWith('libnss_'));
  if (own.length > 0)
    throw new PackagingError(
      `${given} needs libraries that servers lack: ${own.join(', ')}. ${ADVICE}`,
    );
  const real = realpathSync(path);
  return { path: real, version, arch, ...ARCHITECTURES[arch], notice: noticeOf(real, version) };
}
