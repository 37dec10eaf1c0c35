import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { BrineError, hasCode, unlessMissing } from '@brine/common/errors/error.ts';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import type { Context } from '../api/context.ts';
import type { Digest } from '../host/files/digest.ts';
import { removePath, walk } from '../host/files/folders.ts';
import { isFile } from '../host/files/status.ts';
import { touchPath } from '../host/files/touch.ts';
import { redacted, request } from './request.ts';
import { checkDigest } from './source-hash.ts';

const UNUSED_MS = 30 * 86_400_000;

export interface DownloadOptions {
  readonly verifySsl?: boolean;
  /** With no digest to go by: use an earlier download as it is, or if its ETag still holds. */
  readonly reuse?: 'always' | 'by-etag';
}

export const isRemote = (address: string): boolean => /^https?:\/\//i.test(address);

/** The last part of an address's path. */
export const nameIn = (address: string): string => basename(address.replace(/[?#].*/s, ''));

const cacheFolder = ({ config }: Context): string => join(config.cachedir, 'downloads');

function cachePath(context: Context, address: string, digest: Digest | undefined): string {
  const { type, sum } = digest ?? {
    type: 'url',
    sum: createHash('sha256').update(address).digest('hex'),
  };
  const name = nameIn(address).replace(/^\.*$/, 'index').slice(-100);
  return join(cacheFolder(context), `${type}-${sum}`, name);
}

export const isDownloaded = (context: Context, address: string, digest?: Digest): boolean =>
  isFile(cachePath(context, address, digest));

/** Each release of a program has a new sum, so old ones would fill the disk. */
function pruneUnused(context: Context): void {
  for (const { path, stats } of walk(cacheFolder(context), 1)) {
    if (Date.now() - stats.mtimeMs > UNUSED_MS) removePath(path);
  }
}

/** Removes what `download` kept. */
export function forgetDownload(context: Context, address: string, digest?: Digest): void {
  removePath(dirname(cachePath(context, address, digest)));
}

/** The cached copy of a web address, or undefined if the server has no such file. */
export async function download(
  context: Context,
  address: string,
  digest: Digest | undefined,
  { verifySsl, reuse }: DownloadOptions,
): Promise<string | undefined> {
  const path = cachePath(context, address, digest);
  const cached = isFile(path);
  if (cached) touchPath(dirname(path));
  // Nothing gets a digest's name before it has been checked against it.
  if (cached && (digest || reuse === 'always')) return path;
  const tagFile = `${path}.etag`;
  const tag = cached && reuse === 'by-etag' && unlessMissing(() => readFileSync(tagFile, 'utf8'));
  const headers = tag ? { 'if-none-match': tag } : undefined;
  const response = await request(context, address, { verifySsl, headers });
  try {
    const { statusCode = 0, statusMessage } = response;
    if (tag && statusCode === 304) return path;
    if (statusCode === 404) return undefined;
    if (statusCode >= 300) {
      throw new BrineError(`HTTP ${statusCode}: ${statusMessage} reading ${redacted(address)}`);
    }
    pruneUnused(context);
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    const save = async (descriptor: number): Promise<void> => {
      for await (const chunk of response as AsyncIterable<Buffer>) writeFileSync(descriptor, chunk);
    };
    await writeAtomic(path, save, {
      mode: 0o600,
      check: (temporary) => digest && checkDigest(temporary, digest, address),
    });
    if (!digest) await writeAtomic(tagFile, response.headers.etag ?? '', { durable: false });
    return path;
  } catch (error) {
    if (!hasCode(error, 'ECONNRESET')) throw error;
    throw new BrineError(`The download of ${redacted(address)} was cut short`);
  } finally {
    response.destroy();
  }
}
