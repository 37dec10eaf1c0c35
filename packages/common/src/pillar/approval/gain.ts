import { secretsIn } from '../../log/secrets.ts';
import { remembered } from '../../values/remember.ts';
import { str } from '../../values/repr.ts';
import { Dict, type Value } from '../../values/value.ts';
import { scalarsIn, WORD, type Provenance } from './provenance.ts';

export interface TracedPillar {
  readonly data: Dict;
  readonly provenance: Provenance;
}

/** The texts that a minion already gets in one place of its pillar. */
class Known {
  readonly texts: ReadonlySet<string>;
  #words: ReadonlySet<string> | undefined;

  constructor(
    texts: Iterable<string>,
    readonly key = '',
  ) {
    this.texts = new Set(texts);
  }

  get words(): ReadonlySet<string> {
    return (this.#words ??= new Set([...this.texts].flatMap((text) => text.match(WORD) ?? [])));
  }

  hasPart(part: string): boolean {
    return part === '' || [...this.words].some((word) => word.includes(part));
  }
}

/** All that some values hold at their top level, with lists undone. */
function contentsOf(values: readonly Value[]): { texts: string[]; members: Map<string, Value[]> } {
  const texts: string[] = [];
  const members = new Map<string, Value[]>();
  const take = (value: Value): void => {
    if (Array.isArray(value)) value.forEach(take);
    else if (value instanceof Dict)
      for (const [key, item] of value) remembered(members, str(key), () => []).push(item);
    else if (value !== null) texts.push(str(value));
  };
  values.forEach(take);
  return { texts, members };
}

/** Each key and scalar of `given` that `approved` lacks there, with what it has in its place. */
function* newTexts(given: Value[], approved: Value[], under = ''): Generator<[string, Known]> {
  const [now, before] = [contentsOf(given), contentsOf(approved)];
  const scalars = new Known(before.texts, under);
  for (const text of now.texts) if (!scalars.texts.has(text)) yield [text, scalars];
  const keys = new Known(before.members.keys());
  const underNewKeys: Value[] = [];
  for (const [key, items] of now.members) {
    const earlier = before.members.get(key);
    if (earlier) yield* newTexts(items, earlier, key);
    else {
      yield [key, keys];
      underNewKeys.push(...items);
    }
  }
  // A key may be an address, and what lies under it then compares with what lies under the others.
  if (underNewKeys.length > 0) yield* newTexts(underNewKeys, [...before.members.values()]);
}

/** Whether every word of `text` is already known, apart from one piece of the minion's own text. */
function isComposed(text: string, known: Known, own: ReadonlySet<string>): boolean {
  const pieces = [...own].filter((piece) => piece !== '' && text.includes(piece));
  return [...text.matchAll(WORD)].every(({ 0: word, index: start }) => {
    const end = start + word.length;
    const fills = (piece: string): boolean => {
      let at = text.indexOf(piece, start - piece.length + 1);
      for (; at !== -1 && at < end; at = text.indexOf(piece, at + 1)) {
        const [left, right] = [text.slice(start, at), text.slice(at + piece.length, end)];
        if (known.hasPart(left) && known.hasPart(right)) return true;
      }
      return false;
    };
    return known.words.has(word) || pieces.some(fills);
  });
}

/** Whether `given` has text from the tree or an external source that `approved` lacks. */
export function gains(given: TracedPillar, approved: TracedPillar): boolean {
  const news = [...newTexts([given.data], [approved.data])];
  if (news.length === 0) return false;
  const { files } = given.provenance;
  if ([...files.keys()].some((file) => !approved.provenance.files.has(file))) return true;
  const secrets = new Set(secretsIn(approved.data));
  if (secretsIn(given.data).some((secret) => !secrets.has(secret))) return true;

  const { texts: own, words, ingredients } = given.provenance.own();
  const sources = [...files.values()];
  const isHeld = ([text, known]: [string, Known]): boolean =>
    text.search(WORD) !== -1 &&
    !known.texts.has(text) &&
    !own.has(text) &&
    !given.provenance.isPrintedFlag(known.key, text) &&
    (sources.some((source) => source.includes(text)) || !isComposed(text, known, own));
  if (news.some(isHeld)) return true;

  // Fixed text that was combined with the minion's own must also occur in the approved pillar.
  const [had, before] = [scalarsIn(approved.data).map(str), approved.provenance.ingredients()];
  const known = (texts: Iterable<string>): Known => new Known([...texts, ...had]);
  const [operands, members] = [
    known(before.operands),
    known([...before.operands, ...before.members]),
  ];
  const inWords = known(before.words);
  const isNewWord = (word: string): boolean => !words.has(word) && !isComposed(word, inWords, own);
  return (
    [...ingredients.operands].some((text) => isHeld([text, operands])) ||
    [...ingredients.members].some((text) => isHeld([text, members])) ||
    [...ingredients.words].some(isNewWord)
  );
}
