import { readFileSync, statSync, writeFileSync } from 'node:fs';
import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { hashFile } from '@brine/common/files/hash-file.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { decodeBase64, encodeBase64, encodeBase64Lines } from '@brine/common/text/base64.ts';
import { textOrBytes } from '@brine/common/text/bytes.ts';
import { hashAlgorithm, hexDigest, hmac, sameSignature } from '@brine/common/text/digest.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import type { Value } from '@brine/common/values/value.ts';
import { defineFunction, type FunctionDefinition } from '../define/define-function.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Compute digests and HMAC signatures, and convert to and from base64.',
  example: `
brine-call hashutil.sha256_digest 'some text'
brine '*' hashutil.digest_file /etc/hosts checksum=sha256`,
};

// A number is refused: YAML may have changed its digits, as from 007 to 7.
const data = takes(
  'text or bytes',
  z.union([z.string(), z.instanceof(Uint8Array)], 'expected text; put it in quotes'),
);
const checksum = scalarText
  .default('md5')
  .describe('The hash algorithm, such as `sha1`, `sha256` or `sha512`.');
const hashed = data.describe('The text to hash. Quote it if it looks like a number.');
const plain = data.describe('The text to encode. Quote it if it looks like a number.');
const encoded = data.describe('The base64 text to decode.');
const signed = {
  string: data.describe('The message that is signed, such as the body of a request.'),
  shared_secret: data.describe('The secret key that the sender and the receiver both know.'),
};

function converter(
  summary: string,
  instr: typeof data,
  convert: (input: string | Uint8Array) => Value,
): FunctionDefinition {
  return defineFunction({
    summary,
    args: { instr },
    effect: 'pure',
    calculation: true,
    run: (args) => convert(args.instr),
  });
}

const digester = (algorithm: string): FunctionDefinition =>
  converter(`Return the ${algorithm} digest of a text, in hex.`, hashed, (input) =>
    hexDigest(algorithm, input),
  );

export const md5_digest = digester('md5');
export const sha256_digest = digester('sha256');
export const sha512_digest = digester('sha512');

export const digest = defineFunction({
  summary: 'Return the digest of a text, in hex.',
  args: { instr: hashed, checksum },
  effect: 'pure',
  calculation: true,
  run: (args) => hexDigest(args.checksum, args.instr),
});

export const digest_file = defineFunction({
  summary: 'Return the digest of a file, in hex.',
  args: { infile: scalarText.describe('The path of the file on the minion.'), checksum },
  effect: 'reads-host',
  run(args) {
    if (!statSync(args.infile, { throwIfNoEntry: false })?.isFile()) {
      throw new BrineError(`File path '${args.infile}' not found.`);
    }
    return hashFile(args.infile, hashAlgorithm(args.checksum));
  },
});

export const base64_b64encode = converter(
  'Return a text encoded as base64, on one line.',
  plain,
  encodeBase64,
);

export const base64_encodestring = converter(
  'Return a text encoded as base64, in lines of 76 characters.',
  plain,
  encodeBase64Lines,
);

export const base64_b64decode = converter(
  'Decode base64. The result is text if it is valid UTF-8, and otherwise bytes.',
  encoded,
  (input) => textOrBytes(decodeBase64(input)),
);

export const base64_decodestring = base64_b64decode;

export const base64_encodefile = defineFunction({
  summary: 'Return the content of a file encoded as base64, in lines of 76 characters.',
  args: { fname: scalarText.describe('The path of the file on the minion.') },
  effect: 'reads-host',
  run: ({ fname }) => encodeBase64Lines(readFileSync(fname)),
});

export const base64_decodefile = defineFunction({
  summary: 'Decode base64 into a file, and return True.',
  args: {
    instr: encoded,
    outfile: scalarText.describe('The path of the file to write. An existing file is overwritten.'),
  },
  effect: 'changes-host',
  run({ instr, outfile }) {
    writeFileSync(outfile, decodeBase64(instr));
    return true;
  },
});

export const hmac_compute = defineFunction({
  summary: 'Return the HMAC-SHA256 of a message, in hex.',
  args: signed,
  effect: 'pure',
  run: ({ string, shared_secret: key }) => hmac('sha256', key, string).toString('hex'),
});

export const hmac_signature = defineFunction({
  summary: 'Return whether a message has a given HMAC-SHA256 signature.',
  args: { ...signed, challenge_hmac: data.describe('The signature to check, in base64.') },
  effect: 'pure',
  run: ({ string, shared_secret: key, challenge_hmac: challenge }) =>
    sameSignature(encodeBase64(hmac('sha256', key, string)), challenge),
});

export const github_signature = defineFunction({
  summary:
    "Return whether a message has a given HMAC signature, written as GitHub's webhooks write it.",
  args: {
    ...signed,
    challenge_hmac: z
      .string()
      .regex(/^\w+=\w*$/, 'expected ALGORITHM=HEX')
      .describe('The signature to check, as its algorithm and hex digits: `sha256=HEX`.'),
  },
  effect: 'pure',
  run({ string, shared_secret: key, challenge_hmac: challenge }) {
    const [algorithm = '', signature = ''] = challenge.split('=');
    return sameSignature(hmac(algorithm, key, string).toString('hex'), signature);
  },
});
