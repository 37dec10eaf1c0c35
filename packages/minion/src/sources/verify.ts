// The arguments with which a state asks for signatures, and the fetching of those signatures.
import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { parseSaltUrl } from '@brine/common/trees/salt-url.ts';
import { flag, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import type { Context } from '../define/context.ts';
import type { Body } from '../host/files/content.ts';
import { anyPath } from '../host/files/parameters.ts';
import { redacted } from '../host/network/web-address.ts';
import { unlessBlank } from '../host/parameters.ts';
import { fetchSource, type HashOptions } from './fetch.ts';
import type { Signed, Signers } from './signature.ts';

/** True for an inline signature, or the address of a detached one. */
const signature = z.preprocess(
  (value) => (value === '' ? undefined : value),
  z.union([flag, z.string()], 'expected True or the address of a signature').optional(),
);

const fingerprint = scalarText
  .transform((text) => text.replace(/^0x|\s/g, '').toUpperCase())
  .pipe(z.string().regex(/^([\dA-F]{40}|[\dA-F]{64})$/, "expected a key's whole fingerprint"));
const fingerprints = oneOrMany(fingerprint).optional();

export const signatureParameters = {
  signature: signature.describe(
    "The address of the source's detached OpenPGP signature, or True if the source is itself clearsigned or armoured. The state fails unless the signature is valid.",
  ),
  source_hash_sig: signature.describe(
    'The address of the detached signature of the file of sums in `source_hash`, or True if that file is clearsigned. Only its signed part is read.',
  ),
  signed_by_any: fingerprints.describe(
    'Whole fingerprints of keys, at least one of which must have signed. With no `signature` or `source_hash_sig`, it implies `signature: True`.',
  ),
  signed_by_all: fingerprints.describe(
    'Whole fingerprints of keys, all of which must have signed. With no `signature` or `source_hash_sig`, it implies `signature: True`.',
  ),
  keyring: unlessBlank(anyPath).describe(
    'A path or `salt://` file of public keys, binary or armoured. Only these keys count.',
  ),
  gnupghome: unlessBlank(anyPath).describe(
    'The GnuPG home whose keys count if there is no `keyring`. Without it, `$GNUPGHOME` or `~/.gnupg`.',
  ),
  sig_backend: z
    .literal('gpg', 'Brine verifies signatures with gpg alone')
    .optional()
    .describe('The program that verifies signatures. Brine always uses `gpg`.'),
};

type Verification = Arguments<typeof signatureParameters> & { readonly verify_ssl: boolean };

async function withSignature(
  context: Context,
  file: Omit<Signed, 'signature'>,
  address: string | true,
  { verify_ssl: verifySsl }: Verification,
): Promise<Signed> {
  if (address === true) return { ...file, signature: undefined };
  const found = await fetchSource(context, address, { verifySsl });
  if (!found) throw new BrineError(`Detached signature file ${redacted(address)} not found`);
  return { ...file, signature: found.path };
}

/** The arguments, with a keyring from the state tree fetched. */
async function signersOf(context: Context, args: Verification): Promise<Signers> {
  if (args.keyring === undefined || !parseSaltUrl(args.keyring)) return args;
  const found = await fetchSource(context, args.keyring, {});
  if (!found) throw new BrineError(`The keyring ${args.keyring} was not found`);
  return { ...args, keyring: found.path };
}

/** The address of the file's own signature, or True for an inline one, if it must have one. */
export function signatureAskedBy(args: Arguments<typeof signatureParameters>): string | boolean {
  const namesSigners = Boolean(args.signed_by_any?.length || args.signed_by_all?.length);
  if (!namesSigners && (args.signed_by_any ?? args.signed_by_all))
    throw new BrineError('signed_by_any or signed_by_all is an empty list; name a key in it');
  const keys = args.keyring === undefined ? args.gnupghome && 'gnupghome' : 'keyring';
  if (keys && !namesSigners && (args.signature ?? args.source_hash_sig) === undefined) {
    throw new BrineError(
      `${keys} is given, but no signature to verify; give signature or source_hash_sig, or 'signature: False' to go without`,
    );
  }
  // Naming signers implies an inline signature, so that they are never silently ignored.
  return args.signature || (namesSigners && !args.source_hash_sig);
}

/** Throws unless `body` has the signature that the arguments ask for, if they ask for one. */
export async function verifyContent(
  context: Context,
  args: Verification,
  body: Body,
  label: string,
): Promise<void> {
  const address = signatureAskedBy(args);
  if (!address) return;
  const { checkSignature } = await import('./signature.ts');
  const signed = await withSignature(context, { body, label }, address, args);
  await checkSignature(context, signed, await signersOf(context, args));
}

/** How to read a file of sums that `source_hash_sig` asks to be signed. */
export function signedSums(context: Context, args: Verification): HashOptions['readSums'] {
  const { source_hash_sig: address } = args;
  if (!address) return undefined;
  return async (body, label) => {
    const { signedText } = await import('./signature.ts');
    const signed = await withSignature(context, { body, label }, address, args);
    return signedText(context, signed, await signersOf(context, args));
  };
}
