import { BrineError } from '../errors/error.ts';
import { didYouMean } from '../errors/suggest.ts';
import { compilePattern } from '../regex/pattern.ts';
import { globMatcher, isGlob } from '../text/glob.ts';
import { str } from '../values/repr.ts';
import { Dict, type Value } from '../values/value.ts';
import { addressMatcher } from './match-address.ts';
import { BadTarget, compileCompound, OPERATORS, type Test } from './compound.ts';
import { dataMatcher, MAX_PARTS, type LeafTest } from './match-data.ts';
import { TARGET_TYPES, type TargetType } from './target-types.ts';

/**
 * What a target is matched against. `grains` and `pillar` are read only if the target needs them.
 */
export interface Candidate {
  readonly id: string;
  readonly grains: Dict;
  readonly pillar: Dict;
  /** Whether `pillar` is the stored copy, with masks for secrets. A match may then throw `ReadsSecret`. */
  readonly masked?: boolean;
}

export interface TargetOptions {
  readonly nodegroups?: Dict;
  readonly delimiter?: string;
  /** Refuses patterns in terms on pillar, by which a minion could spell out another's secrets. */
  readonly exactPillar?: boolean;
}

export interface Matcher {
  readonly matches: Test<Candidate>;
  /** Which of a candidate's data the target reads. */
  readonly needs: ReadonlySet<'grains' | 'pillar'>;
  /** The ids that it lists one by one. */
  readonly listed: ReadonlySet<string>;
}

const PREFIXES: Readonly<Record<string, TargetType>> = {
  G: 'grain',
  P: 'grain_pcre',
  I: 'pillar',
  J: 'pillar_pcre',
  L: 'list',
  N: 'nodegroup',
  S: 'ipcidr',
  E: 'pcre',
};
const PREFIXED = /^(?:([GPIJ])([^\w\s@])?|([A-Z]))@(.+)$/s;

function asTarget<T>(usePattern: () => T): T {
  try {
    return usePattern();
  } catch (error) {
    if (error instanceof BrineError)
      throw Object.assign(new BadTarget(error.message), { cause: error });
    throw error;
  }
}

function regexTest(pattern: string, ignoreCase: boolean): (text: string) => boolean {
  const compiled = asTarget(() => compilePattern(pattern, { ignoreCase }));
  return (text) => asTarget(() => Boolean(compiled.match(text)));
}

const byGlob: LeafTest = (pattern) => globMatcher(pattern.toLowerCase());
const exactly: LeafTest = (pattern) => (text) => text === pattern.toLowerCase();
/** A delimiter inside a group leaves pieces that are no patterns. Those match nothing. */
const byRegex: LeafTest = (pattern) => {
  try {
    return regexTest(pattern, true);
  } catch (error) {
    if (error instanceof BadTarget) return () => false;
    throw error;
  }
};

const DATA_TYPES = {
  grain: ['grains', byGlob],
  grain_pcre: ['grains', byRegex],
  pillar: ['pillar', byGlob],
  pillar_pcre: ['pillar', byRegex],
  pillar_exact: ['pillar', exactly],
} as const;

/** An item of a list may hold spaces, as in `G@os:Red Hat`, or else be a whole expression. */
function wordsOfItem(item: string): string[] {
  const words = item.split(/\s+/).filter(Boolean);
  return words.some((word) => OPERATORS.includes(word)) ? words : [item];
}

const wordsOf = (target: Value): string[] =>
  Array.isArray(target)
    ? target.map(str).flatMap(wordsOfItem)
    : str(target).split(/\s+/).filter(Boolean);

/** Compiles a target once, for any number of minions. Throws `BadTarget` if it is malformed. */
export function compileTarget(target: Value, type: string, options: TargetOptions = {}): Matcher {
  const needs = new Set<'grains' | 'pillar'>();
  const listed = new Set<string>();
  const groups = new Map<string, Test<Candidate> | 'open'>();

  function term(word: string): Test<Candidate> {
    const [, withDelimiter, delimiter, letter = withDelimiter, rest] = PREFIXED.exec(word) ?? [];
    if (letter === undefined || rest === undefined) return compile(word, 'glob');
    const prefixed = PREFIXES[letter];
    if (!prefixed) throw new BadTarget(`'${letter}@' in '${word}' is not a kind of target`);
    return compile(rest, prefixed, delimiter);
  }

  function nodegroup(name: string): Test<Candidate> {
    const known = groups.get(name);
    if (known === 'open') throw new BadTarget(`the nodegroup '${name}' contains itself`);
    if (known) return known;
    const defined = new Map(Array.from(options.nodegroups ?? [], ([key, v]) => [str(key), v]));
    const definition = defined.get(name);
    if (definition === undefined) {
      throw new BadTarget(`there is no nodegroup '${name}'${didYouMean(name, defined.keys())}`);
    }
    groups.set(name, 'open');
    const test = members(wordsOf(definition));
    groups.set(name, test);
    return test;
  }

  /** A group without operators or prefixes lists its members. */
  function members(words: string[]): Test<Candidate> {
    if (words.some((word) => OPERATORS.includes(word) || PREFIXED.test(word))) {
      return compileCompound(words, term);
    }
    const kindOf = (word: string): TargetType =>
      /[({\\?}[\])]/.test(word) && !word.includes('*')
        ? 'pcre'
        : word.includes('*')
          ? 'glob'
          : 'list';
    const named = compile(words.filter((word) => kindOf(word) === 'list').join(','), 'list');
    const patterns = words.filter((w) => kindOf(w) !== 'list').map((w) => compile(w, kindOf(w)));
    return (minion) => named(minion) || patterns.some((test) => test(minion));
  }

  function compile(given: Value, kind: TargetType, delimiter = ':'): Test<Candidate> {
    const text = str(given);
    if (kind === 'compound') return compileCompound(wordsOf(given), term);
    if (kind === 'nodegroup') return nodegroup(text);
    if (kind === 'glob' || kind === 'pcre') {
      const test = kind === 'glob' ? globMatcher(text) : regexTest(text, false);
      return ({ id }) => test(id);
    }
    if (kind === 'list') {
      const names = Array.isArray(given) ? given.map(str) : text.split(',');
      const ids = new Set(names.map((name) => name.trim()).filter(Boolean));
      for (const id of ids) listed.add(id);
      return ({ id }) => ids.has(id);
    }
    if (kind === 'ipcidr') {
      const test = addressMatcher(text);
      needs.add('grains');
      return ({ grains }) => test(grains);
    }
    const parts = text.split(delimiter).length;
    if (parts < 2) throw new BadTarget(`expected KEY${delimiter}VALUE but found '${text}'`);
    if (parts > MAX_PARTS) throw new BadTarget(`a target may have at most ${MAX_PARTS} parts`);
    const [source, leafTest] = DATA_TYPES[kind];
    const isPattern = leafTest === byRegex || (leafTest === byGlob && isGlob(text));
    // A nodegroup comes from the master's config, so its patterns are trusted.
    if (
      options.exactPillar &&
      source === 'pillar' &&
      isPattern &&
      ![...groups.values()].includes('open')
    ) {
      throw new BadTarget(
        `a minion may match others' pillar only exactly, not by the pattern '${text}'`,
      );
    }
    const test = dataMatcher(text, delimiter, leafTest);
    needs.add(source);
    return (minion) => test(minion[source], source === 'pillar' && minion.masked);
  }

  const kind = TARGET_TYPES.find((known) => known === type);
  if (!kind)
    throw new BadTarget(`'${type}' is not a kind of target${didYouMean(type, TARGET_TYPES)}`);
  return { matches: compile(target, kind, options.delimiter), needs, listed };
}

/** One minion, whose data may cost something to get. */
export interface LazyCandidate {
  readonly id: string;
  grains(): Dict | Promise<Dict>;
  pillar(): Dict | Promise<Dict>;
}

/** Whether one minion matches, as top files and `match.*` ask it. Throws if the target is malformed. */
export async function matchesTarget(
  target: Value,
  type: string,
  minion: LazyCandidate,
  options: TargetOptions,
): Promise<boolean> {
  let matcher: Matcher;
  try {
    matcher = compileTarget(target, type, options);
  } catch (error) {
    if (!(error instanceof BadTarget)) throw error;
    throw new BadTarget(`the target '${str(target)}' is malformed: ${error.message}`);
  }
  return matcher.matches({
    id: minion.id,
    grains: matcher.needs.has('grains') ? await minion.grains() : new Dict(),
    pillar: matcher.needs.has('pillar') ? await minion.pillar() : new Dict(),
  });
}
