import { readFileSync, statSync, writeFileSync } from 'node:fs';
import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { hashFile } from '@brine/common/files/hash-file.ts';
import { decodeBase64, encodeBase64, encodeBase64Lines } from '@brine/common/text/base64.ts';
import { textOrBytes } from '@brine/common/text/bytes.ts';
import { hashAlgorithm, hexDigest, hmac, sameSignature } from '@brine/common/text/digest.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import type { Value } from '@brine/common/values/value.ts';
import { defineFunction, type FunctionDefinition } from '../define/define-function.ts';

// A number is refused: YAML may have changed its digits, as from 007 to 7.
const data = z.union([z.string(), z.instanceof(Uint8Array)], 'expected text; put it in quotes');
const checksum = scalarText.default('md5');
const signed = { string: data, shared_secret: data };

function converter(
  summary: string,
  convert: (input: string | Uint8Array) => Value,
): FunctionDefinition {
  return defineFunction({
    summary,
    args: { instr: data },
    effect: 'pure',
    calculation: true,
    run: ({ instr }) => convert(instr),
  });
}

const digester = (algorithm: string): FunctionDefinition =>
  converter(`The ${algorithm} digest of a text, in hex.`, (input) => hexDigest(algorithm, input));

export const md5_digest = digester('md5');
export const sha256_digest = digester('sha256');
export const sha512_digest = digester('sha512');

export const digest = defineFunction({
  summary: 'The digest of a text, in hex.',
  args: { instr: data, checksum },
  effect: 'pure',
  calculation: true,
  run: (args) => hexDigest(args.checksum, args.instr),
});

export const digest_file = defineFunction({
  summary: 'The digest of a file, in hex.',
  args: { infile: scalarText, checksum },
  effect: 'reads-host',
  run(args) {
    if (!statSync(args.infile, { throwIfNoEntry: false })?.isFile()) {
      throw new BrineError(`File path '${args.infile}' not found.`);
    }
    return hashFile(args.infile, hashAlgorithm(args.checksum));
  },
});

export const base64_b64encode = converter('A text in base64, on one line.', encodeBase64);

export const base64_encodestring = converter(
  'A text in base64, in lines of 76 characters.',
  encodeBase64Lines,
);

export const base64_b64decode = converter('The text, or else the bytes, in base64.', (input) =>
  textOrBytes(decodeBase64(input)),
);

export const base64_decodestring = base64_b64decode;

export const base64_encodefile = defineFunction({
  summary: 'A file in base64, in lines of 76 characters.',
  args: { fname: scalarText },
  effect: 'reads-host',
  run: ({ fname }) => encodeBase64Lines(readFileSync(fname)),
});

export const base64_decodefile = defineFunction({
  summary: 'Decodes base64 text into a file.',
  args: { instr: data, outfile: scalarText },
  effect: 'changes-host',
  run({ instr, outfile }) {
    writeFileSync(outfile, decodeBase64(instr));
    return true;
  },
});

export const hmac_compute = defineFunction({
  summary: 'The HMAC-SHA256 of a text, in hex.',
  args: signed,
  effect: 'pure',
  run: ({ string, shared_secret: key }) => hmac('sha256', key, string).toString('hex'),
});

export const hmac_signature = defineFunction({
  summary: 'Whether `challenge_hmac` is the HMAC-SHA256 of a text, in base64.',
  args: { ...signed, challenge_hmac: data },
  effect: 'pure',
  run: ({ string, shared_secret: key, challenge_hmac: challenge }) =>
    sameSignature(encodeBase64(hmac('sha256', key, string)), challenge),
});

export const github_signature = defineFunction({
  summary: "Whether a webhook's signature, such as `sha256=HEX`, is that of a text.",
  args: { ...signed, challenge_hmac: z.string().regex(/^\w+=\w*$/, 'expected ALGORITHM=HEX') },
  effect: 'pure',
  run({ string, shared_secret: key, challenge_hmac: challenge }) {
    const [algorithm = '', signature = ''] = challenge.split('=');
    return sameSignature(hmac(algorithm, key, string).toString('hex'), signature);
  },
});
