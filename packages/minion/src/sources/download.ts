import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { basename, dirname, join } from 'node:path';
import { BrineError, hasCode, unlessMissing } from '@brine/common/errors/error.ts';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { hexDigest } from '@brine/common/text/digest.ts';
import type { Context } from '../define/context.ts';
import { touchPath } from '../host/files/content.ts';
import { hasDigest, hashFile, type Digest } from '../host/files/digest.ts';
import { removePath, walk } from '../host/files/folders.ts';
import { isFile } from '../host/files/status.ts';
import { redacted } from '../host/network/web-address.ts';
import { request } from './request.ts';
import { checkDigest } from './source-hash.ts';

const UNUSED_MS = 30 * 86_400_000;

export interface DownloadOptions {
  readonly verifySsl?: boolean;
  /** With no digest to go by: use an earlier download if its ETag still holds. */
  readonly reuse?: 'by-etag';
}

/** An address without its scheme, login and query. */
export const pathIn = (address: string): string =>
  address.replace(/^\w+:\/\/([^/]*@)?/, '').replace(/[?#].*/s, '');

/** The last part of an address's path. */
export const nameIn = (address: string): string => basename(pathIn(address));

const cacheFolder = ({ config }: Context): string => join(config.cachedir, 'downloads');

function cachePath(context: Context, address: string, digest: Digest | undefined): string {
  const { type, sum } = digest ?? { type: 'url', sum: hexDigest('sha256', address) };
  const name = nameIn(address).replace(/^\.*$/, 'index').slice(-100);
  return join(cacheFolder(context), `${type}-${sum}`, name);
}

/** The path of what an earlier `download` kept, unless that does not match `digest`. */
export function earlierDownload(
  context: Context,
  address: string,
  digest?: Digest,
): string | undefined {
  const path = cachePath(context, address, digest);
  return isFile(path) && (!digest || hasDigest(path, digest)) ? path : undefined;
}

/** Removes downloads unused for 30 days, which would otherwise fill the disk. */
function pruneUnused(context: Context): void {
  for (const { path, stats } of walk(cacheFolder(context), 1)) {
    if (Date.now() - stats.mtimeMs > UNUSED_MS) removePath(path);
  }
}

/** Removes what `download` kept. */
export function forgetDownload(context: Context, address: string, digest?: Digest): void {
  removePath(dirname(cachePath(context, address, digest)));
}

/** This file holds the download's SHA-256, a space and its ETag. */
const tagFile = (path: string): string => `${path}.etag`;

/** The headers that ask for a file only if it differs from the copy at `path`, which has `sum`. */
function conditionalHeaders(path: string, sum: string): Record<string, string> | undefined {
  const noted = unlessMissing(() => readFileSync(tagFile(path), 'utf8'));
  const tag = noted?.startsWith(`${sum} `) && noted.slice(sum.length + 1);
  return tag ? { 'if-none-match': tag } : undefined;
}

async function receive(
  response: IncomingMessage,
  address: string,
  take: (chunk: Buffer) => unknown,
): Promise<void> {
  try {
    for await (const chunk of response as AsyncIterable<Buffer>) take(chunk);
  } catch (error) {
    if (!hasCode(error, 'ECONNRESET')) throw error;
    throw new BrineError(`The download of ${redacted(address)} was cut short`);
  }
}

/** Whether the server still has what was downloaded without a digest. The cache is left as it is. */
export async function isCurrent(
  context: Context,
  address: string,
  verifySsl: boolean,
): Promise<boolean> {
  const path = cachePath(context, address, undefined);
  const sum = hashFile(path, 'sha256');
  const headers = conditionalHeaders(path, sum);
  const response = await request(context, address, { verifySsl, headers });
  const hash = createHash('sha256');
  await receive(response, address, (chunk) => hash.update(chunk));
  return response.statusCode === 304 || (response.statusCode === 200 && hash.digest('hex') === sum);
}

/** The cached copy of a web address, or undefined if the server has no such file. */
export async function download(
  context: Context,
  address: string,
  digest: Digest | undefined,
  { verifySsl, reuse }: DownloadOptions,
): Promise<string | undefined> {
  const path = cachePath(context, address, digest);
  const cached = earlierDownload(context, address, digest) !== undefined;
  if (cached) touchPath(dirname(path));
  if (cached && digest) return path;
  const headers = cached && reuse ? conditionalHeaders(path, hashFile(path, 'sha256')) : undefined;
  const response = await request(context, address, { verifySsl, headers });
  try {
    const { statusCode = 0, statusMessage } = response;
    if (headers && statusCode === 304) return path;
    if (statusCode === 404) return undefined;
    // Such as 204 or 206, whose body is not the file.
    if (statusCode !== 200 && statusCode !== 203) {
      throw new BrineError(`HTTP ${statusCode}: ${statusMessage} reading ${redacted(address)}`);
    }
    pruneUnused(context);
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    const hash = createHash('sha256');
    const save = (descriptor: number): Promise<void> =>
      receive(response, address, (chunk) => {
        if (!digest) hash.update(chunk);
        writeFileSync(descriptor, chunk);
      });
    await writeAtomic(path, save, {
      mode: 0o600,
      check: (temporary) => digest && checkDigest(temporary, digest, address),
    });
    const note = `${hash.digest('hex')} ${response.headers.etag ?? ''}`;
    if (!digest) await writeAtomic(tagFile(path), note, { durable: false });
    return path;
  } finally {
    response.destroy();
  }
}
