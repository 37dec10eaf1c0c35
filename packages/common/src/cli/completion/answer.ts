import { homedir } from 'node:os';
import type { Command, Option } from 'commander';
import { split } from 'shlex';
import type { Candidate, Completer, Offer } from './offer.ts';

/** The shell waits meanwhile, so a master or a database that hangs is given up. */
const TIMEOUT_MS = 3000;
/** Only words that need no quoting in any shell are offered. */
const PLAIN_WORD = /^[\w.@=-]+$/;
/** Stands at the cursor, so that the last word is there even when it is empty. */
const CURSOR = '\0';

/** The words of a command line up to the cursor, where a quote may be open. Nothing is evaluated. */
function wordsOf(line: string): string[] {
  for (const closing of ['', "'", '"']) {
    try {
      return split(line + CURSOR + closing).map((word) => word.replace(CURSOR, ''));
    } catch {
      continue;
    }
  }
  return [];
}

/** The option that `word` ends with, if its value is the next word. */
function awaitingValue({ options }: Command, word = ''): Option | undefined {
  const find = (flag: string): Option | undefined =>
    options.find(({ long, short }) => flag === long || flag === short);
  const flags = /^-\w+$/.test(word) ? Array.from(word.slice(1), (letter) => `-${letter}`) : [word];
  const first = flags.findIndex((flag) => find(flag)?.required);
  return first === flags.length - 1 ? find(flags[first] ?? '') : undefined;
}

function declaredValues({ argChoices, flags }: Option): Offer | undefined {
  if (flags.endsWith('<dir>')) return 'folders';
  if (flags.endsWith('<file>')) return 'files';
  return flags.endsWith('<bool>') ? ['True', 'False'] : argChoices;
}

function declaredFlags(program: Command): Candidate[] {
  return program
    .createHelp()
    .visibleOptions(program)
    .flatMap(({ short, long, description }) =>
      [short, long].flatMap((flag): Candidate[] => (flag ? [[flag, description]] : [])),
    );
}

async function offerAt(
  program: Command,
  line: string,
  completer: Completer,
): Promise<{ typed: string; offer: Offer }> {
  const before = wordsOf(line).slice(1);
  const word = before.pop() ?? '';
  const [, flag, value = word] = /^(--[\w-]+)=(.*)$/s.exec(word) ?? [];
  if (flag) before.push(flag);
  const option = awaitingValue(program, before.at(-1));
  if (!option && word.startsWith('-')) return { typed: word, offer: declaredFlags(program) };

  const typed = value.slice(value.lastIndexOf(',') + 1);
  const declared = option && declaredValues(option);
  if (declared) return { typed, offer: declared };
  const whole = (option ? before.slice(0, -1) : before).map((each) =>
    each.replace(/^~(?=\/)/, homedir),
  );
  program.configureOutput({ writeOut() {}, writeErr() {} }).parse(whole, { from: 'user' });
  return { typed, offer: await completer({ program, option }) };
}

/**
 * What the shell scripts read: a line with `words`, `files` or `folders`, a line with the text that
 * the candidates begin with, and a line of `WORD` or `WORD:MEANING` for each.
 */
export async function answer(
  program: Command,
  line: string,
  completer: Completer,
): Promise<string> {
  setTimeout(() => process.exit(1), TIMEOUT_MS).unref();
  const { typed, offer } = await offerAt(program, line, completer);
  if (typeof offer === 'string') return `${offer}\n\n`;
  const lines = offer.flatMap((candidate) => {
    const [word, meaning] = typeof candidate === 'string' ? [candidate] : candidate;
    if (!word.startsWith(typed) || !PLAIN_WORD.test(word)) return [];
    return meaning ? `${word}:${meaning.replace(/(\.\s|\n).*/s, '')}` : word;
  });
  return lines.length > 0 ? ['words', typed, ...lines, ''].join('\n') : '';
}
