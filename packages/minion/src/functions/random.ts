import { randomInt } from 'node:crypto';
import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { encodeBase64 } from '@brine/common/text/base64.ts';
import { hexDigest } from '@brine/common/text/digest.ts';
import { Random, sampleWithSeed } from '@brine/common/text/random.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { anyValue, flag, list, scalarText, whole } from '@brine/common/values/schemas.ts';
import { dict } from '@brine/common/values/value.ts';
import { invoke } from '../define/call.ts';
import { defineFunction, type FunctionTraits } from '../define/define-function.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Make random text, numbers and choices, and repeatable ones from a seed.',
  example: `
brine-call random.get_str 32 punctuation=False
brine '*' random.seed 60`,
};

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
  summary: 'Return random text from a secure source, fit for a password.',
  args: {
    length: whole
      .pipe(z.number().max(MAX_LENGTH))
      .default(20)
      .describe('The number of characters, up to 1,000,000.'),
    chars: scalarText
      .default('')
      .describe(
        'Choose only from these characters, such as `abcdef0123456789`, and ignore the five switches that follow.',
      ),
    lowercase: flag.default(true).describe('Include the letters `a` to `z`.'),
    uppercase: flag.default(true).describe('Include the letters `A` to `Z`.'),
    digits: flag.default(true).describe('Include the digits `0` to `9`.'),
    punctuation: flag
      .default(true)
      .describe('Include all ASCII punctuation, also quotes and the backslash.'),
    whitespace: flag.default(false).describe('Include the space, the tab and line breaks.'),
    printable: flag
      .default(false)
      .describe('Include all five kinds of character, whatever the other arguments say.'),
  },
  effect: 'pure',
  run({ length, chars, printable, ...kinds }) {
    const wanted = new Map(Object.entries(kinds));
    const alphabets = Object.entries(ALPHABETS).filter(([kind]) => printable || wanted.get(kind));
    return secret(length, (!printable && chars) || alphabets.map(([, all]) => all).join(''));
  },
});

export const hash = defineFunction({
  summary: 'Return the digest of a text, in hex. Nothing about it is random.',
  args: {
    value: z.string().describe('The text to hash. Quote it if it looks like a number.'),
    algorithm: scalarText
      .default('sha512')
      .describe('The hash algorithm, such as `md5` or `sha256`.'),
  },
  effect: 'pure',
  calculation: true,
  run: ({ value, algorithm }) => hexDigest(algorithm, value),
});

export const str_encode = defineFunction({
  summary: 'Return a text encoded as base64.',
  args: {
    value: z.string().describe('The text to encode. Quote it if it looks like a number.'),
    encoder: z
      .literal('base64')
      .optional()
      .describe('Changes nothing, as base64 is the only encoding.'),
  },
  effect: 'pure',
  run: ({ value }) => encodeBase64(value),
});

export const shadow_hash = defineFunction({
  summary: 'Return a salted password hash, in the form that `/etc/shadow` holds.',
  args: {
    crypt_salt: scalarText
      .optional()
      .describe('The salt, which makes the hash repeatable. Without it, a random one is used.'),
    password: scalarText
      .optional()
      .describe('The password to hash. Without it, a random one is used, and is not shown.'),
    algorithm: scalarText
      .default('sha512')
      .describe('The hash algorithm: `md5`, `sha256` or `sha512`.'),
  },
  effect: 'pure',
  async run({ password = secret(32, ALPHABETS.lowercase), ...others }, context) {
    return (await invoke(context, 'shadow.gen_password', [password], dict(others))).value;
  },
});

export const rand_int = defineFunction({
  summary: 'Return a random whole number within a range.',
  args: {
    start: whole.default(1).describe('The lowest number that it may return.'),
    end: whole.default(10).describe('The highest number that it may return.'),
    seed: takes(
      'text or number',
      anyValue
        .default(null)
        .describe('Makes the choice repeatable: the same seed always gives the same number.'),
    ),
  },
  effect: 'pure',
  calculation: true,
  run: ({ start, end, seed }) => start + new Random(seed).below(end - start + 1),
});

export const seed = defineFunction({
  summary:
    'Return a number that looks random but is always the same on this minion, such as a minute for its cron jobs.',
  args: {
    range: whole
      .default(10)
      .describe('How many numbers to choose from. With 60, the result is from 0 to 59.'),
    hash: takes(
      'text or number',
      anyValue
        .default(null)
        .describe("The value that decides the number. Without it, the minion's id does."),
    ),
  },
  effect: 'pure',
  calculation: true,
  run: (args, { id }) => new Random(args.hash ?? id).below(args.range),
});

export const sample = defineFunction({
  summary: 'Return some items of a list, chosen at random.',
  args: {
    value: list.describe('The list to choose from.'),
    size: whole.describe('How many items to choose. No item is chosen twice.'),
    seed: scalarText
      .optional()
      .describe('Makes the choice repeatable: the same seed always gives the same items.'),
  },
  effect: 'pure',
  run: (args) => sampleWithSeed(args.value, args.size, args.seed),
});

export const shuffle = defineFunction({
  summary: 'Return the items of a list in random order.',
  args: {
    value: list.describe('The list to shuffle, which is not changed.'),
    seed: scalarText
      .optional()
      .describe('Makes the order repeatable: the same seed always gives the same order.'),
  },
  effect: 'pure',
  run: (args) => sampleWithSeed(args.value, args.value.length, args.seed),
});
