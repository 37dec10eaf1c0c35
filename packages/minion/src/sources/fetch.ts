import { readFileSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { unescape } from 'node:querystring';
import { BrineError } from '@brine/common/errors/error.ts';
import { confinedName } from '@brine/common/trees/roots.ts';
import { parseSaltUrl } from '@brine/common/trees/salt-url.ts';
import type { TreeFile } from '@brine/common/trees/tree.ts';
import type { Context } from '../define/context.ts';
import type { Digest } from '../host/files/digest.ts';
import { expandHome, isFile, permissionsOf, statusOf } from '../host/files/status.ts';
import type { Fetch } from '../host/host.ts';
import { isRemote, maskCredentials, redacted } from '../host/network/web-address.ts';
import { download, forgetDownload, nameIn, pathIn, type DownloadOptions } from './download.ts';
import { checkDigest, findDigest, parseDigest } from './source-hash.ts';
import { copiesFolder } from './named-copies.ts';

export interface HashOptions extends Pick<DownloadOptions, 'verifySsl'> {
  /** The name to look for in a file of sums, before the source's own. */
  readonly hashName?: string;
  /** The file's destination. A file of sums may list it by this name. */
  readonly destination?: string;
  /** Gives the text of the file of sums that may be trusted. `hash` must then name such a file. */
  readonly readSums?: ((file: TreeFile, label: string) => Promise<string>) | undefined;
}

export interface FetchOptions extends DownloadOptions, HashOptions {
  /** `source_hash` in any of its forms. A file that does not match it is an error. */
  readonly hash?: string | Digest;
}

/** The path that a local address stands for. */
export function localPath(address: string): string {
  const scheme = /^([a-z][a-z\d+]*):\/\//i.exec(address)?.[1] ?? 'file';
  if (scheme === 'file') return expandHome(address.replace(/^file:\/\//, ''));
  throw new BrineError(
    `Cannot fetch ${redacted(address)}: Brine reads salt://, http(s)://, file:// and paths`,
  );
}

function localFile(path: string): TreeFile | undefined {
  const stats = statusOf(path);
  if (!stats || stats.isDirectory()) return undefined;
  return { name: basename(path), path, label: path, mode: permissionsOf(stats) };
}

/** The digest that `source_hash` gives for the file at `address`. */
export async function resolveHash(
  context: Context,
  address: string,
  hash: string,
  { hashName, destination, verifySsl, readSums }: HashOptions = {},
): Promise<Digest> {
  if (!/^(\/|\w+:\/\/)/.test(hash)) {
    if (readSums)
      throw new BrineError('source_hash_sig needs a source_hash that is a file of sums');
    return parseDigest(hash);
  }
  const label = redacted(hash);
  const file = await fetchSource(context, hash, { verifySsl });
  if (!file) throw new BrineError(`Source hash file ${label} not found`);
  const listing = readSums ? await readSums(file, label) : readFileSync(file.path, 'utf8');
  const path = pathIn(address);
  const names = [hashName, path, unescape(path), destination].filter((name) => name !== undefined);
  const digest = findDigest(listing, names.filter(Boolean));
  if (digest) return digest;
  throw new BrineError(
    `Source hash file ${label} does not give one sum for ${hashName ?? nameIn(address)}. If it lists the file by another name, give that as source_hash_name.`,
  );
}

/** The file at a `salt://`, `http(s)://` or `file://` address or a path; undefined if none is. */
export async function fetchSource(
  context: Context,
  address: string,
  options: FetchOptions = {},
): Promise<TreeFile | undefined> {
  const { hash } = options;
  if (isRemote(address)) maskCredentials(address);
  let digest: Digest | undefined;
  if (hash) {
    digest = typeof hash === 'string' ? await resolveHash(context, address, hash, options) : hash;
  }
  if (isRemote(address)) {
    const path = await download(context, address, digest, options);
    if (path === undefined) return undefined;
    return { name: nameIn(address), path, label: redacted(address), mode: 0o644 };
  }
  const url = parseSaltUrl(address);
  const file = url
    ? await context.tree.find(url.saltenv ?? context.saltenv, url.name)
    : localFile(localPath(address));
  if (file && digest) checkDigest(file.path, digest, address);
  return file;
}

/** `fetchSource`, for code in `host/`. A download is kept for as long as its server's ETag holds. */
export const fetcher =
  (context: Context, verifySsl?: boolean): Fetch =>
  (address) =>
    fetchSource(context, address, { verifySsl, reuse: 'by-etag' });

/** Drops the cached copies of a file of the state tree. */
export function forgetTreeFile({ tree, config }: Context, saltenv: string, name: string): void {
  tree.discard?.(saltenv, name);
  const [environment, relative] = [saltenv, name].map(confinedName);
  const named =
    environment && relative && join(copiesFolder(config.cachedir), environment, relative);
  if (named && isFile(named)) rmSync(named, { force: true });
}

/** Drops the cached copy of what `fetchSource` gave. */
export function forgetSource(context: Context, address: string, digest?: Digest): void {
  const url = parseSaltUrl(address);
  if (url) forgetTreeFile(context, url.saltenv ?? context.saltenv, url.name);
  else if (isRemote(address)) forgetDownload(context, address, digest);
}
