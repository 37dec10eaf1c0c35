// A program is split into chunks at each `import()`, and the chunks are kept in one file with V8's
// code for each. So a run reads and sets up only what it uses. launcher.cjs is the reader.
//
// The file is: the index's length in 8 digits, the index as one line of JSON, every chunk's source
// (so that the lines in a stack trace are this file's), and every chunk's code.
import { readFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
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
  ...PATCHES,
  {
    name: 'imports-apart',
    setup(bundler) {
      bundler.onResolve({ filter: /[/]import-module\.ts$/ }, () => ({
        path: './import-module.cjs',
        external: true,
      }));
    },
  },
];

/** The `var` pattern that binds what an import clause does. */
function patternOf(clause) {
  return clause.startsWith('{') ? clause.replaceAll(' as ', ': ') : clause.replace('* as ', '');
}

/** A chunk, as a function that gives its exports. `numbers` has the other chunks by path. */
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
  return `(function ($chunk, $import, require, __filename, __dirname) {"use strict";\n${body}})\n`;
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

function layOut(name, sources) {
  const texts = sources.map((source) => Buffer.from(source));
  const codes = [];
  const index = [];
  let [lineOffset, textAt, codeAt] = [1, 0, texts.reduce((sum, { length }) => sum + length, 0)];
  for (const [i, source] of sources.entries()) {
    codes.push(codeOf(source, { filename: `brine/dist/lib/${name}.pack`, lineOffset }));
    index.push([lineOffset, textAt, texts[i].length, codeAt, codes[i].length]);
    lineOffset += source.split('\n').length - 1;
    textAt += texts[i].length;
    codeAt += codes[i].length;
  }
  const line = `${JSON.stringify(index)}\n`;
  return Buffer.concat([Buffer.from(String(line.length).padStart(8) + line), ...texts, ...codes]);
}

/** The pack of a program. Chunk 0 is its entry point. */
export async function pack(name, entryPoint) {
  const { outputFiles, metafile } = await runEsbuild(
    { [name]: entryPoint },
    {
      format: 'esm',
      splitting: true,
      metafile: true,
      plugins: PLUGINS,
      define: { BUNDLED: 'true' },
    },
  );
  Object.values(metafile.outputs).forEach(refuseSharedVariables);
  const isEntry = ({ path }) => basename(path) === `${name}.js`;
  const chunks = outputFiles.toSorted((a, b) => isEntry(b) - isEntry(a));
  const numbers = new Map(chunks.map(({ path }, i) => [`./${basename(path)}`, i]));
  return layOut(
    name,
    chunks.map(({ text }) => withSharedShapes(toFunction(text, numbers))),
  );
}
