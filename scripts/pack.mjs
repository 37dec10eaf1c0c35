// The programs are split into chunks at each `import()`, and all chunks are kept in one file with V8's
// code for each. So a run reads and sets up only what it uses. launcher.cjs is the reader.
//
// The file is: the index's length in 8 digits, the index as one line of JSON, every chunk's source
// (so that the lines in a stack trace are this file's), every chunk's code, and a gzipped list of the
// chunks' source maps.
import { readFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { gzipSync } from 'node:zlib';
import { patch, PATCHES, root, runEsbuild } from './bundle.mjs';
import { withSharedShapes } from './spreads.mjs';

/** esbuild splits only ES modules, and prints their imports and exports in these shapes alone. */
const STATIC_IMPORT = /^import (?:([\w$]+|\* as [\w$]+|\{[^}]*\}) from )?"([^"\n]+)";$/gm;
const DYNAMIC_IMPORT = /(atOnce\()?\bimport\("([^"\n]+)"\)/g;
const NAMED_EXPORTS = /^export (\{[^}]*\});$/m;
const COMMONJS_EXPORT = /^export default (require_\w+\(\));$/m;

const PLUGINS = [
  // A template asks whether a function exists without waiting, so its module must load at once.
  patch('registries', /[/]built-in\.ts$/, (source) =>
    source.replace(/import\('[^']+'\)/g, 'atOnce($&)'),
  ),
  // Code that V8 restores from its cache cannot use `import()`, so the launcher does it.
  patch('import-file', /[/]import-module\.ts$/, (source) =>
    source.replace('return import(', 'return $importFile('),
  ),
  ...PATCHES,
];

/** The `var` pattern that binds what an import clause does. */
function patternOf(clause) {
  return clause.startsWith('{') ? clause.replaceAll(' as ', ': ') : clause.replace('* as ', '');
}

/**
 * A chunk, as a function that gives its exports. `numbers` has the other chunks by path.
 * It gains a first line and no other, so that its source map still fits.
 */
function toFunction(text, numbers) {
  const fetch = (path, loader) =>
    numbers.has(path) ? `${loader}(${numbers.get(path)})` : `require("${path}")`;
  const body = text
    .replace(STATIC_IMPORT, (_, clause, path) =>
      clause ? `var ${patternOf(clause)} = ${fetch(path, '$chunk')};` : `${fetch(path, '$chunk')};`,
    )
    .replace(DYNAMIC_IMPORT, (_, atOnce, path) =>
      atOnce
        ? `(${fetch(path, '$import')}`
        : `Promise.resolve().then(() => ${fetch(path, '$import')})`,
    )
    .replace(
      NAMED_EXPORTS,
      (_, names) => `return ${names.replace(/(\S+) as ([\w$]+)/g, '$2: $1')};`,
    )
    .replace(COMMONJS_EXPORT, 'return { ...$1, default: $1 };');
  return `(function ($chunk, $import, $importFile, require, __dirname) {"use strict";\n${body}})\n`;
}

/** Exports are copied from chunk to chunk, so a later assignment to one would not be seen. */
function refuseSharedVariables({ inputs, exports }) {
  if (exports.length === 0) return;
  for (const input of Object.keys(inputs)) {
    const source = readFileSync(resolve(root, input), 'utf8');
    for (const [, name] of source.matchAll(/^export (?:let|var) (\w+)/gm)) {
      if (exports.includes(name)) throw new Error(`${input}: export '${name}' as a const`);
    }
  }
}

/** Compiles every function now. The flag is put back first, as the code records the flags. */
function codeOf(source, options) {
  setFlagsFromString('--no-lazy');
  const script = new Script(source, options);
  setFlagsFromString('--lazy');
  return script.createCachedData();
}

function layOut(programs, sources, sourceMaps) {
  const texts = sources.map((source) => Buffer.from(source));
  const codes = [];
  const chunks = [];
  let [lineOffset, textAt, codeAt] = [1, 0, texts.reduce((sum, { length }) => sum + length, 0)];
  for (const [i, source] of sources.entries()) {
    codes.push(codeOf(source, { filename: 'brine/dist/lib/brine.pack', lineOffset }));
    chunks.push([lineOffset, textAt, texts[i].length, codeAt, codes[i].length]);
    lineOffset += source.split('\n').length - 1;
    textAt += texts[i].length;
    codeAt += codes[i].length;
  }
  const zipped = gzipSync(`[${sourceMaps.join(',')}]`);
  const line = `${JSON.stringify({ programs, chunks, sourceMaps: [codeAt, zipped.length] })}\n`;
  const index = Buffer.from(String(line.length).padStart(8) + line);
  return Buffer.concat([index, ...texts, ...codes, zipped]);
}

/** Splits programs into chunks that they share, numbered from `first`. */
async function split(entryPoints, constants, first) {
  const { outputFiles, metafile } = await runEsbuild(entryPoints, {
    format: 'esm',
    splitting: true,
    metafile: true,
    sourcemap: 'external',
    sourcesContent: false,
    plugins: PLUGINS,
    define: { BUNDLED: 'true', ...constants },
  });
  const outputs = Object.entries(metafile.outputs);
  for (const [path, output] of outputs) if (path.endsWith('.js')) refuseSharedVariables(output);
  const texts = new Map(outputFiles.map(({ path, text }) => [path, text]));
  const scripts = outputFiles.filter(({ path }) => path.endsWith('.js'));
  const numbers = new Map(scripts.map(({ path }, i) => [`./${basename(path)}`, first + i]));
  return {
    programs: Object.keys(entryPoints).map((name) => [name, numbers.get(`./${name}.js`)]),
    sources: scripts.map(({ text }) => withSharedShapes(toFunction(text, numbers))),
    maps: scripts.map(({ path }) => texts.get(`${path}.map`)),
  };
}

/** The pack of all the programs. Each group has entry points by name, and shares no chunk with another. */
export async function pack(groups, constants) {
  const parts = [];
  const all = (key) => parts.flatMap((part) => part[key]);
  for (const group of groups) parts.push(await split(group, constants, all('sources').length));
  return layOut(Object.fromEntries(all('programs')), all('sources'), all('maps'));
}
