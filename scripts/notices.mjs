// The licences of the libraries that went into a build.
import { readdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { root } from './bundle.mjs';
import { PATCHED_LIBRARIES } from './patches.mjs';

const LICENCE_FILE = /^(licen[cs]e|copying|notice)/i;
const INTRODUCTION = `Brine contains the software below, each under its own licence. Those licences
cover that software alone, and this file grants none for Brine itself.`;

export const notice = (heading, ...paragraphs) =>
  `${[`${'='.repeat(78)}\n${heading}`, ...paragraphs].map((text) => text.replaceAll('\r', '').trimEnd()).join('\n\n')}\n`;

/** The texts of a library's licence. A few libraries have it only at the end of their README. */
function licenceTexts(folder) {
  const names = readdirSync(folder).sort();
  const read = (name) => readFileSync(`${folder}/${name}`, 'utf8');
  const texts = names.filter((name) => LICENCE_FILE.test(name)).map(read);
  if (texts.length > 0) return texts;
  const readmes = names.filter((name) => /^readme/i.test(name)).map(read);
  return readmes.flatMap((text) => /^#+ licen[cs]e\s+([^]*copyright[^]*)/im.exec(text)?.[1] ?? []);
}

function noticeOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
  const texts = licenceTexts(folder);
  if (texts.length === 0 && !license) throw new Error(`${name} is bundled, and has no licence`);
  const isPatched = PATCHED_LIBRARIES.some((library) => library.name === name);
  const source = `Source: the npm package ${name}@${version}, ${isPatched ? `with Brine's patches/${name}.patch` : 'unchanged'}.`;
  return notice(`${name} ${version}${license ? ` (${license})` : ''}`, source, ...texts);
}

/** `inputs` are the files that were bundled, and `others` the notices of what is no npm package. */
export function libraryNotices(inputs, others = []) {
  const folders = inputs.flatMap(
    (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
  );
  const notices = [...new Set(folders)].map((folder) => noticeOf(resolve(root, folder)));
  return [`${INTRODUCTION}\n`, ...[...new Set(notices)].sort(), ...others].join('\n');
}
