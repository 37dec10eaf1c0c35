import { randomInt } from 'node:crypto';
import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { encodeBase64 } from '@brine/common/text/base64.ts';
import { hexDigest } from '@brine/common/text/digest.ts';
import { Random, sampleWithSeed } from '@brine/common/text/random.ts';
import { anyValue, flag, list, scalarText, whole } from '@brine/common/values/schemas.ts';
import { dict } from '@brine/common/values/value.ts';
import { invoke } from '../define/call.ts';
import { defineFunction, type FunctionTraits } from '../define/define-function.ts';

export const traits: FunctionTraits = { unsteady: true };

const ALPHABETS = {
  lowercase: 'abcdefghijklmnopqrstuvwxyz',
  uppercase: 'ABCDEFGHIJKLMNOPQRSTUVWXYZ',
  digits: '0123456789',
  punctuation: '!"#$%&\'()*+,-./:;<=>?@[\\]^_`{|}~',
  whitespace: ' \t\n\r\v\f',
};
const MAX_LENGTH = 1_000_000;

function secret(length: number, alphabet: string): string {
  const characters = [...new Set(alphabet)];
  if (characters.length === 0) throw new BrineError('there are no characters to choose from');
  return Array.from({ length }, () => characters[randomInt(characters.length)]).join('');
}

export const get_str = defineFunction({
  summary: 'Random text that is fit for a password.',
  args: {
    length: whole.pipe(z.number().max(MAX_LENGTH)).default(20),
    chars: scalarText.default(''),
    lowercase: flag.default(true),
    uppercase: flag.default(true),
    digits: flag.default(true),
    punctuation: flag.default(true),
    whitespace: flag.default(false),
    printable: flag.default(false),
  },
  effect: 'pure',
  run({ length, chars, printable, ...kinds }) {
    const wanted = new Map(Object.entries(kinds));
    const alphabets = Object.entries(ALPHABETS).filter(([kind]) => printable || wanted.get(kind));
    return secret(length, (!printable && chars) || alphabets.map(([, all]) => all).join(''));
  },
});

export const hash = defineFunction({
  summary: 'The digest of a text, in hex.',
  args: { value: z.string(), algorithm: scalarText.default('sha512') },
  effect: 'pure',
  calculation: true,
  run: ({ value, algorithm }) => hexDigest(algorithm, value),
});

export const str_encode = defineFunction({
  summary: 'A text in base64.',
  args: { value: z.string(), encoder: z.literal('base64').optional() },
  effect: 'pure',
  run: ({ value }) => encodeBase64(value),
});

export const shadow_hash = defineFunction({
  summary: 'A salted hash for /etc/shadow, of a random password unless one is given.',
  args: {
    crypt_salt: scalarText.optional(),
    password: scalarText.optional(),
    algorithm: scalarText.default('sha512'),
  },
  effect: 'pure',
  async run({ password = secret(32, ALPHABETS.lowercase), ...others }, context) {
    return (await invoke(context, 'shadow.gen_password', [password], dict(others))).value;
  },
});

export const rand_int = defineFunction({
  summary: 'A whole number from `start` to `end`. A seed always gives the same one.',
  args: { start: whole.default(1), end: whole.default(10), seed: anyValue.default(null) },
  effect: 'pure',
  calculation: true,
  run: ({ start, end, seed }) => start + new Random(seed).below(end - start + 1),
});

export const seed = defineFunction({
  summary: "A whole number below `range` that follows from `hash`, or else from the minion's id.",
  args: { range: whole.default(10), hash: anyValue.default(null) },
  effect: 'pure',
  calculation: true,
  run: (args, { id }) => new Random(args.hash ?? id).below(args.range),
});

export const sample = defineFunction({
  summary: 'Some items of a list. A seed always gives the same ones.',
  args: { value: list, size: whole, seed: scalarText.optional() },
  effect: 'pure',
  run: (args) => sampleWithSeed(args.value, args.size, args.seed),
});

export const shuffle = defineFunction({
  summary: 'A list in random order. A seed always gives the same one.',
  args: { value: list, seed: scalarText.optional() },
  effect: 'pure',
  run: (args) => sampleWithSeed(args.value, args.value.length, args.seed),
});
