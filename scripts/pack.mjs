// The programs are split into chunks at each `import()`, and all chunks are kept in one file with V8's
// code for each. So a run reads and sets up only what it uses. launcher.cjs is the reader.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { basename, resolve } from 'node:path';
import { gzipSync } from 'node:zlib';
import { parse } from 'acorn';
import { simple } from 'acorn-walk';
import { NATIVE_LIBRARIES, patch, PATCHES, root, runEsbuild } from './bundle.mjs';
import { writePack } from './pack-file.mjs';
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

/** Throws if a chunk is no script, or still has an `import()`, which would fail only once it ran. */
function refuseImports(source) {
  const refuse = (what, line) => {
    throw new Error(
      `the rewriting of a chunk left ${what}: ${source.split('\n')[line - 1].trim()}`,
    );
  };
  let tree;
  try {
    tree = parse(source, { ecmaVersion: 'latest', locations: true });
  } catch (error) {
    refuse('what only a module may have', error.loc.line);
  }
  simple(tree, { ImportExpression: ({ loc }) => refuse('an import behind', loc.start.line) });
}

/**
 * A chunk, as a function that gives its exports. `numbers` has the other chunks by path.
 * It gains a first line and no other, so that its source map still fits.
 */
export function toFunction(text, numbers) {
  function fetch(path, loader) {
    if (numbers.has(path)) return `${loader}(${numbers.get(path)})`;
    if (isBuiltin(path) || NATIVE_LIBRARIES.includes(path)) return `require("${path}")`;
    throw new Error(`a chunk imports ${path}, which is neither in the pack nor installed with it`);
  }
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
  const source = `(function ($chunk, $import, $importFile, require, __dirname) {"use strict";\n${body}})\n`;
  refuseImports(source);
  return source;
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

/** Splits programs into chunks that they share, numbered from `first`. */
async function split(entryPoints, first, { constants, plugins, addons }) {
  const { outputFiles, metafile } = await runEsbuild(entryPoints, {
    format: 'esm',
    splitting: true,
    metafile: true,
    sourcemap: 'external',
    sourcesContent: false,
    external: addons.length > 0 ? [] : NATIVE_LIBRARIES,
    plugins: [...PLUGINS, ...plugins],
    define: { BUNDLED: 'true', ...constants },
  });
  const outputs = Object.entries(metafile.outputs).filter(([path]) => path.endsWith('.js'));
  for (const [, output] of outputs) refuseSharedVariables(output);
  const texts = new Map(outputFiles.map(({ path, text }) => [path, text]));
  const scripts = outputFiles.filter(({ path }) => path.endsWith('.js'));
  const numbers = new Map(scripts.map(({ path }, i) => [`./${basename(path)}`, first + i]));
  return {
    programs: Object.keys(entryPoints).map((name) => [name, numbers.get(`./${name}.js`)]),
    sources: scripts.map(({ text }) => toFunction(text, numbers)),
    maps: scripts.map(({ path }) => texts.get(`${path}.map`)),
    inputs: outputs.flatMap(([, { inputs }]) => Object.keys(inputs)),
  };
}

/**
 * The `bytes` of the pack, and the files that went into it. Each group has entry points by name, and
 * shares no chunk with another. `options.addons` are the files of native code that will lie beside
 * it. With none, the native libraries are loaded from node_modules.
 */
export async function pack(groups, options) {
  const parts = [];
  const all = (key) => parts.flatMap((part) => part[key]);
  for (const group of groups) parts.push(await split(group, all('sources').length, options));
  const sources = all('sources').map((source) => withSharedShapes(source, options.nodeVersion));
  const fields = {
    id: createHash('sha256').update(sources.join('')).digest('hex').slice(0, 16),
    programs: Object.fromEntries(all('programs')),
    addons: options.addons,
  };
  const zippedMaps = gzipSync(`[${all('maps').join(',')}]`);
  return { bytes: writePack(fields, sources, zippedMaps), inputs: all('inputs') };
}
