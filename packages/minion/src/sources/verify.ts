// The arguments with which a state asks for signatures, and the fetching of those signatures.
import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { parseSaltUrl } from '@brine/common/trees/salt-url.ts';
import type { TreeFile } from '@brine/common/trees/tree.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { flag, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import type { Context } from '../define/context.ts';
import { bytesOf, type Body } from '../host/files/content.ts';
import { anyPath } from '../host/files/parameters.ts';
import { redacted } from '../host/network/web-address.ts';
import { unlessBlank } from '../host/parameters.ts';
import { fetchSource, type HashOptions } from './fetch.ts';
import type { Signed, Signers } from './signature.ts';
import { unverified } from './unverified.ts';

/** True for an inline signature, or the addresses of detached ones. */
const signature = z.preprocess(
  (value) => (value === '' ? undefined : value),
  z
    .union(
      [flag, z.string(), z.array(z.string()).min(1)],
      'expected True or the address of a signature',
    )
    .optional(),
);

const FINGERPRINT = /^([\dA-F]{40}|[\dA-F]{64})$/;
const isAddress = (text: string): boolean => /^(\/|\w+:\/\/)/.test(text);
const isPublicKey = (text: string): boolean => isAddress(text) || text.includes('-----BEGIN ');

const signer = scalarText
  .transform((text) => (isPublicKey(text) ? text : text.replace(/^0x|\s/g, '').toUpperCase()))
  .refine(
    (text) => isPublicKey(text) || FINGERPRINT.test(text),
    "expected a key's whole fingerprint",
  );
const signers = takes('text or a list', oneOrMany(signer).optional());

export const signatureParameters = {
  signature: signature.describe(
    "The address of the source's detached OpenPGP signature, or True if the source is itself clearsigned or armoured. The state fails unless the signature is valid.",
  ),
  source_hash_sig: signature.describe(
    'The address of the detached signature of the file of sums in `source_hash`, or True if that file is clearsigned. Only its signed part is read.',
  ),
  signed_by_any: signers.describe(
    'Whole fingerprints of keys, at least one of which must have signed. With no `signature` or `source_hash_sig`, it implies `signature: True`.',
  ),
  signed_by_all: signers.describe(
    'Whole fingerprints of keys, all of which must have signed. With no `signature` or `source_hash_sig`, it implies `signature: True`.',
  ),
  keyring: unlessBlank(anyPath).describe(
    'A path or `salt://` file of public keys, binary or armoured. Only these keys count.',
  ),
  gnupghome: unlessBlank(anyPath).describe(
    'The GnuPG home whose keys count if there is no `keyring`. Without it, `$GNUPGHOME` or `~/.gnupg`.',
  ),
  sig_backend: z
    .enum(['gpg', 'asymmetric'], 'expected gpg or asymmetric')
    .default('gpg')
    .describe(
      'With `asymmetric`, signatures are those of bare RSA-PSS, ECDSA or EdDSA keys. `signed_by_any` and `signed_by_all` then hold public keys, as PEM text or addresses, and there may be a list of signatures.',
    ),
};

type Verification = Arguments<typeof signatureParameters> & { readonly verify_ssl: boolean };

/** True for an inline signature, or the addresses of detached ones. */
type Signatures = true | string | string[];

async function fetchSignature(
  context: Context,
  address: string,
  args: Verification,
): Promise<TreeFile> {
  const found = await fetchSource(context, address, { verifySsl: args.verify_ssl });
  if (!found) throw new BrineError(`Detached signature file ${redacted(address)} not found`);
  return found;
}

async function withSignature(
  context: Context,
  file: Omit<Signed, 'signature'>,
  signatures: Signatures,
  args: Verification,
): Promise<Signed> {
  if (signatures === true) return { ...file, signature: undefined };
  const [address = '', ...more] = [signatures].flat();
  if (more.length > 0)
    throw new BrineError('gpg takes one signature file, which may hold several signatures');
  return { ...file, signature: (await fetchSignature(context, address, args)).path };
}

async function fetchKey(context: Context, key: string, args: Verification): Promise<Buffer> {
  if (!isAddress(key)) return Buffer.from(key);
  const found = await fetchSource(context, key, { verifySsl: args.verify_ssl });
  if (!found) throw new BrineError(`The public key ${redacted(key)} was not found`);
  return bytesOf(found);
}

/** For `sig_backend: asymmetric`. */
async function verifyRaw(
  context: Context,
  { body, label }: Omit<Signed, 'signature'>,
  signatures: Signatures,
  args: Verification,
): Promise<void> {
  if (signatures === true)
    throw unverified(label, 'sig_backend: asymmetric needs the address of a signature');
  const { findFault } = await import('./raw-signature.ts');
  const keysOf = (keys: string[] = []): Promise<Buffer[]> =>
    Promise.all(keys.map((key) => fetchKey(context, key, args)));
  const keys = { any: await keysOf(args.signed_by_any), all: await keysOf(args.signed_by_all) };
  const files = await Promise.all(
    [signatures].flat().map((address) => fetchSignature(context, address, args)),
  );
  const fault = findFault(body, files.map(bytesOf), keys);
  if (fault) throw unverified(label, fault);
}

/** The arguments, with a keyring from the state tree fetched. */
async function signersOf(context: Context, args: Verification): Promise<Signers> {
  if (args.keyring === undefined || !parseSaltUrl(args.keyring)) return args;
  const found = await fetchSource(context, args.keyring, {});
  if (!found) throw new BrineError(`The keyring ${args.keyring} was not found`);
  return { ...args, keyring: found.path };
}

/** The address of the file's own signature, or True for an inline one, if it must have one. */
export function signatureAskedBy(args: Arguments<typeof signatureParameters>): Signatures | false {
  const isRaw = args.sig_backend === 'asymmetric';
  const named = [...(args.signed_by_any ?? []), ...(args.signed_by_all ?? [])];
  if (named.some((key) => isPublicKey(key) !== isRaw)) {
    throw new BrineError(
      'signed_by_any and signed_by_all take fingerprints, or public keys with sig_backend: asymmetric',
    );
  }
  const namesSigners = named.length > 0;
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
  if (args.sig_backend === 'asymmetric') return verifyRaw(context, { body, label }, address, args);
  const { checkSignature } = await import('./signature.ts');
  const signed = await withSignature(context, { body, label }, address, args);
  await checkSignature(context, signed, await signersOf(context, args));
}

/** How to read a file of sums that `source_hash_sig` asks to be signed. */
export function signedSums(context: Context, args: Verification): HashOptions['readSums'] {
  const { source_hash_sig: address } = args;
  if (!address) return undefined;
  return async (body, label) => {
    if (args.sig_backend === 'asymmetric') {
      const bytes = bytesOf(body);
      await verifyRaw(context, { body: bytes, label }, address, args);
      return bytes.toString();
    }
    const { signedText } = await import('./signature.ts');
    const signed = await withSignature(context, { body, label }, address, args);
    return signedText(context, signed, await signersOf(context, args));
  };
}
