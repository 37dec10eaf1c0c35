import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { SourceError, type Place } from '../errors/source-error.ts';
import { expandPath } from '../files/expand-path.ts';
import { readText } from '../files/read-text.ts';
import { isGlob } from '../text/glob.ts';
import { mergeInto } from '../values/merge.ts';
import { str } from '../values/repr.ts';
import { oneOrMany, scalarText } from '../values/schemas.ts';
import { deepCopy } from '../values/copy.ts';
import { Dict, typeName, type Value } from '../values/value.ts';
import { loadYamlDocument } from '../yaml/load.ts';
import { addressesIn } from './addresses.ts';

/** Keys whose value is a name, so `007` or `1.10` stays as it was typed. */
const NAMES = ['id', 'saltenv', 'pillarenv', 'environment', 'master_finger'];

/** One file of a config. */
export interface ConfigFile {
  readonly file: string;
  readonly data: Dict;
  lineOf(mapping: Dict, key: Value): number | undefined;
}

/** What a daemon's config files say, before any check. */
export interface RawConfig {
  readonly data: Dict;
  /** In the order they were read. */
  readonly files: readonly ConfigFile[];
  readonly warnings: string[];
  /** The top-level keys that hold an `sdb://` address. They are not in `data` until it is looked up. */
  readonly unresolved?: Dict;
  /** The value of each address that was looked up, and those texts in them that are secret. */
  readonly answers?: Dict;
  readonly secrets?: readonly string[];
}

/** Where the value at `path` was last set, as exactly as can be told. */
export function placeInConfig({ files }: RawConfig, path: readonly Value[]): Place | undefined {
  let best: { depth: number; place: Place } | undefined;
  for (const source of files) {
    let at: Value | undefined = source.data;
    for (const [depth, step] of path.entries()) {
      if (!(at instanceof Dict) || !at.has(step)) break;
      const place = { file: source.file, line: source.lineOf(at, step) };
      if (depth >= (best?.depth ?? 0)) best = { depth, place };
      at = at.get(step);
    }
  }
  return best?.place;
}

function readFile(file: string): ConfigFile {
  const document = loadYamlDocument(readText(file), file);
  const data = document.value ?? new Dict();
  if (!(data instanceof Dict)) {
    const found = typeName(data);
    throw new SourceError(`expected lines of 'key: value', found a ${found}`, { file, line: 1 });
  }
  for (const key of NAMES) {
    const typed = data.get(key) === null ? undefined : document.typedText(data, key);
    if (typed !== undefined && typeof data.get(key) !== 'string') data.set(key, typed);
  }
  return { file, data, lineOf: (mapping, key) => document.lineOf(mapping, key) };
}

/**
 * Reads a main file, then its `default_include`, then its `include`. The files of one include merge
 * with each other at every depth, and together replace the top-level keys of the file that names them.
 */
export function readConfig(main: string, defaultInclude: string): RawConfig {
  const files: ConfigFile[] = [];
  const warnings: string[] = [];

  function included(source: ConfigFile, key: string, fallback: Value, chain: string[]): Dict {
    const place = { file: source.file, line: source.lineOf(source.data, key) };
    const patterns = oneOrMany(scalarText).safeParse(source.data.get(key) ?? fallback).data;
    if (!patterns) throw new SourceError(`${key}: expected a path or a list of paths`, place);
    const merged = new Dict();
    for (const pattern of patterns) {
      const found = expandPath(resolve(dirname(source.file), pattern));
      if (found.length === 0 && !isGlob(pattern)) {
        warnings.push(`${source.file}:${place.line}: the included file ${str(pattern)} is missing`);
      }
      for (const file of found.filter((path) => !chain.includes(path))) {
        mergeInto(merged, withIncludes(readFile(file), [], [...chain, file]), { lists: true });
      }
    }
    return merged;
  }

  function withIncludes(source: ConfigFile, standard: Value, chain: string[]): Dict {
    files.push(source);
    return new Dict([
      ...deepCopy(source.data),
      ...included(source, 'default_include', standard, chain),
      ...included(source, 'include', [], chain),
    ]);
  }

  const first = existsSync(main)
    ? readFile(main)
    : { file: main, data: new Dict(), lineOf: () => undefined };
  const data = withIncludes(first, defaultInclude, [main]);
  const unresolved = new Dict([...data].filter(([, value]) => addressesIn(value).length > 0));
  for (const key of unresolved.keys()) data.delete(key);
  return { data, files, warnings, ...(unresolved.size > 0 && { unresolved }) };
}
