import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { parseSaltUrl } from '@brine/common/trees/salt-url.ts';
import type { TreeFile } from '@brine/common/trees/tree.ts';
import { str } from '@brine/common/values/repr.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { flag, mapping } from '@brine/common/values/schemas.ts';
import { truthy } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';
import type { Plan } from '../define/define-state.ts';
import type { Digest } from '../host/files/digest.ts';
import { isRemote, maskCredentials, redacted } from '../host/network/web-address.ts';
import { optionalName, unlessBlank } from '../host/parameters.ts';
import { fetchSource, forgetSource, resolveHash } from './fetch.ts';
import { request } from './request.ts';
import { signatureParameters, signedSums, verifyContent } from './verify.ts';

interface Candidate {
  readonly address: string;
  readonly hash?: string | undefined;
}

/** An address, or a mapping of one address to its own `source_hash`. */
const candidate = z.union([
  z.string().transform((address): Candidate => ({ address })),
  mapping.transform((entry): Candidate => {
    const [[address, hash] = ['', null]] = entry;
    return { address: str(address), hash: truthy(hash) ? str(hash) : undefined };
  }),
]);

/** The arguments with which a state names a file and says how to verify it. */
export const sourceParameters = {
  source: takes(
    'address or a list of them',
    unlessBlank(
      z.union([z.array(candidate), candidate], 'expected an address or a list of them'),
    ).describe(
      'Where the file comes from: a `salt://`, `http(s)://` or `file://` address, or a path on the minion. Of a list, the first that exists is used, and an item may be `ADDRESS: HASH`.',
    ),
  ),
  /** Jinja writes an unset hash as `None`, which YAML reads as text. */
  source_hash: optionalName
    .transform((hash) => (hash === 'None' ? undefined : hash))
    .describe(
      'The sum that the source must have, such as `sha256=SUM`, or the address of a file of sums. A web source needs this, `signature`, `use_etag` or `skip_verify`.',
    ),
  source_hash_name: optionalName.describe(
    "The name under which the file of sums lists the source, if that is not the source's own name.",
  ),
  skip_verify: flag
    .default(false)
    .describe(
      'Accept a web source that has no hash, and ignore `source_hash` unless `source_hash_sig` is given.',
    ),
  verify_ssl: flag.default(true).describe('Check the certificate of an HTTPS server.'),
  use_etag: flag
    .default(false)
    .describe(
      "Accept a web source that has no hash. It is downloaded in every run, unless the server's ETag is the same as before.",
    ),
  keep_source: flag
    .default(true)
    .describe("Keep the fetched source in the minion's cache. With False it is removed after use."),
  ...signatureParameters,
};

type SourceArguments = Arguments<typeof sourceParameters>;

/** The source that a state will use. Nothing is downloaded until `fetch`. */
export interface ChosenSource {
  readonly address: string;
  /** What it must hash to. */
  readonly digest: Digest | undefined;
  /** Throws unless it has the hash and the signature that were asked for. */
  fetch(): Promise<TreeFile>;
  /** Drops the cached copy, unless `keep_source` is on. */
  release(): void;
}

async function exists(context: Context, address: string, verifySsl: boolean): Promise<boolean> {
  if (!isRemote(address)) return (await fetchSource(context, address)) !== undefined;
  try {
    // Not HEAD, which a server may refuse for a file that it has, as S3 does for a signed address.
    const response = await request(context, address, { verifySsl });
    response.destroy();
    return (response.statusCode ?? 0) < 400;
  } catch (error) {
    if (error instanceof BrineError) return false;
    throw error;
  }
}

async function pick(context: Context, { source, verify_ssl }: SourceArguments): Promise<Candidate> {
  if (source === undefined) throw new BrineError("the argument 'source' is missing");
  if (!Array.isArray(source)) return source;
  for (const one of source) if (await exists(context, one.address, verify_ssl)) return one;
  throw new BrineError('Unable to manage file: none of the specified sources were found');
}

export function notFound(context: Context, address: string): BrineError {
  const url = parseSaltUrl(address);
  if (url) {
    return new BrineError(
      `Source file ${address} not found in saltenv '${url.saltenv ?? context.saltenv}'`,
    );
  }
  return new BrineError(
    isRemote(address)
      ? `Source file '${redacted(address)}' not found`
      : `Local file source ${address} does not exist`,
  );
}

/** The first of a state's sources that exists. A web source needs a hash or `skip_verify`. */
export async function chooseSource(
  context: Context,
  args: SourceArguments,
  destination?: string,
): Promise<ChosenSource> {
  const { address, hash = args.source_hash } = await pick(context, args);
  const { verify_ssl: verifySsl, source_hash_name: hashName } = args;
  if (isRemote(address)) maskCredentials(address);
  if (args.source_hash_sig && !hash) throw new BrineError('source_hash_sig needs a source_hash');
  if (isRemote(address) && !hash && !args.skip_verify && !args.use_etag && !args.signature) {
    throw new BrineError(
      `Unable to verify upstream hash of source file ${redacted(address)}, please set source_hash or set skip_verify to True`,
    );
  }
  const readSums = signedSums(context, args);
  const digest =
    hash && (readSums || !args.skip_verify)
      ? await resolveHash(context, address, hash, { hashName, destination, verifySsl, readSums })
      : undefined;
  async function fetchVerified(): Promise<TreeFile> {
    const file = await fetchSource(context, address, { hash: digest, verifySsl, reuse: 'by-etag' });
    if (!file) throw notFound(context, address);
    try {
      await verifyContent(context, args, file, redacted(address));
    } catch (error) {
      forgetSource(context, address, digest);
      throw error;
    }
    return file;
  }
  let fetched: Promise<TreeFile> | undefined;
  return {
    address,
    digest,
    fetch: () => (fetched ??= fetchVerified()),
    release() {
      if (!args.keep_source) forgetSource(context, address, digest);
    },
  };
}

/** The plan, with its source released once it is needed no more. */
export function thenRelease(plan: Plan, source: ChosenSource): Plan {
  if (plan.kind === 'settled') {
    source.release();
    return plan;
  }
  return {
    ...plan,
    async apply() {
      try {
        return await plan.apply();
      } finally {
        source.release();
      }
    },
  };
}
