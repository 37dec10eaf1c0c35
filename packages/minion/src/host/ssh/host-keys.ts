import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { flag, scalarText, whole } from '@brine/common/values/schemas.ts';
import { dict, type Dict } from '@brine/common/values/value.ts';
import { accountName } from '../accounts/parameters.ts';
import type { Host } from '../host.ts';
import { oneWord, optionalName, unlessBlank } from '../parameters.ts';
import { tryProgram } from '../program.ts';
import { fingerprintOf, isBase64, keyType } from './key.ts';
import { hashed, hostLabel, parseHostKey, type HostKey, type KnownHosts } from './known-hosts.ts';

export const hostName = oneWord.pipe(
  z.string().regex(/^(?!-)[\w.:%*?[\]-]+$/, "expected one host's name or address"),
);

export const hostKeyParameters = {
  user: unlessBlank(accountName).describe(
    'The user whose `~/.ssh/known_hosts` is meant. Without it, the file is `/etc/ssh/ssh_known_hosts`.',
  ),
  fingerprint: unlessBlank(oneWord).describe(
    "The fingerprint that the host's key must have: `SHA256:…` or `MD5:…` as ssh prints it, or hexadecimal with colons.",
  ),
  key: unlessBlank(oneWord).describe(
    "The host's public key, as base64 text. It needs `enc`, and the host is then not contacted.",
  ),
  port: unlessBlank(whole.pipe(z.number().min(1).max(65_535))).describe(
    "The host's SSH port. Without it, 22.",
  ),
  enc: unlessBlank(oneWord).describe(
    'The type of key, such as `ssh-ed25519`. Without it, the host is asked for all its types.',
  ),
  config: optionalName.describe(
    "Another file of known hosts: an absolute path, or with `user` one relative to that user's home.",
  ),
  hash_known_hosts: flag
    .default(true)
    .describe("Write the host's name as a hash, so that the file does not reveal it."),
  timeout: whole
    .pipe(z.number().positive())
    .default(5)
    .describe('The seconds to wait for the host to answer.'),
  fingerprint_hash_type: scalarText
    .default('sha256')
    .describe(
      'The hash function of a hexadecimal fingerprint, whether given or returned, such as `md5`.',
    ),
};
type Request = Arguments<typeof hostKeyParameters>;
type Pins = Pick<Request, 'key' | 'fingerprint' | 'fingerprint_hash_type'>;

/** As Salt's results give them; None for none. */
export function describeKeys(keys: readonly HostKey[], hashType?: string): Dict[] | null {
  const described = keys.map(({ hostname, key, enc }) =>
    dict({ hostname, key, enc, fingerprint: hashType && fingerprintOf(key, hashType) }),
  );
  return described.length > 0 ? described : null;
}

/** A fingerprint is hexadecimal with colons, or as ssh prints it: `SHA256:…` or `MD5:…`. */
function hasFingerprint(key: string, fingerprint: string, hashType: string): boolean {
  const [, named, digest = ''] = /^(?:(SHA256|MD5):)?(.*)/.exec(fingerprint) ?? [];
  const hex = named === 'SHA256' ? Buffer.from(digest, 'base64').toString('hex') : digest;
  const bare = (text: string): string => text.replaceAll(':', '').toLowerCase();
  return bare(fingerprintOf(key, named?.toLowerCase() ?? hashType)) === bare(hex);
}

/** The keys that fit `key`, or else `fingerprint`; all, if neither is given. */
export function fitting(keys: readonly HostKey[], pins: Pins): HostKey[] {
  const { key: wanted, fingerprint, fingerprint_hash_type: hashType } = pins;
  return keys.filter(({ key }) =>
    wanted ? key === wanted : !fingerprint || hasFingerprint(key, fingerprint, hashType),
  );
}

/** The keys that a host offers; none if it does not answer. */
export async function scanKeys(
  host: Host,
  hostname: string,
  request: Pick<Request, 'enc' | 'port' | 'timeout' | 'hash_known_hosts'>,
): Promise<HostKey[]> {
  const { enc, port = 22, timeout } = request;
  const flags = [...(enc ? ['-t', enc] : []), ...(request.hash_known_hosts ? ['-H'] : [])];
  const argv = ['ssh-keyscan', '-p', String(port), '-T', String(timeout), ...flags, '--', hostname];
  const { stdout, stderr, code } = await tryProgram(host, argv);
  // It exits with 1 when it gets no key, and with 255 when it refuses its arguments.
  if (code > 1) throw new BrineError(`ssh-keyscan failed: ${stderr}`);
  return stdout.split('\n').flatMap((line) => parseHostKey(line) ?? []);
}

async function wantedKeys(host: Host, hostname: string, request: Request): Promise<HostKey[]> {
  const { key, enc } = request;
  if (key) {
    if (!enc) throw new BrineError('Required argument "enc" if using "key" argument.');
    const label = hostLabel(hostname, request.port);
    // A pattern that was hashed would match nothing.
    const written = request.hash_known_hosts && !/[*?]/.test(label) ? hashed(label) : label;
    return [{ hostname: written, enc: keyType(enc), key }];
  }
  const offered = await scanKeys(host, hostname, request);
  if (offered.length === 0) throw new BrineError('Unable to receive remote host keys');
  const trusted = fitting(offered, request);
  if (trusted.length > 0) return trusted;
  throw new BrineError(
    'Remote host public keys found but none of their fingerprints match the one you have provided',
  );
}

/** Trust on first use: throws if the host offers keys that conflict with the stored ones. */
function refuseChanged(
  hostname: string,
  path: string,
  stored: readonly HostKey[],
  offered: readonly HostKey[],
): void {
  const isStored = ({ key }: HostKey): boolean => stored.some((old) => old.key === key);
  const changed = offered.filter(
    (one) => !isStored(one) && stored.some(({ enc }) => enc === one.enc),
  );
  if (changed.length === 0 && offered.some(isStored)) return;
  const { enc, key = '' } = changed[0] ?? offered[0] ?? {};
  throw new BrineError(
    `The key of ${hostname} has changed: it offers the ${enc} key ${fingerprintOf(key, 'sha256')}, which ${path} does not have. If that is expected, give the new key's fingerprint, or remove the old key`,
  );
}

/** Throws if `key` contradicts `fingerprint`, or is malformed and would replace a valid key. */
function refuseWrongKey(stored: readonly HostKey[], request: Request): void {
  const { key, enc = '', fingerprint, fingerprint_hash_type: hashType } = request;
  if (!key) return;
  if (!isBase64(key)) {
    if (!stored.some((old) => old.enc === keyType(enc) && isBase64(old.key))) return;
    throw new BrineError('"key" is not a public key, and would replace the one that is stored');
  }
  // With `key`, Salt accepts an MD5 fingerprint whatever `fingerprint_hash_type` says.
  const types = [hashType, 'md5'];
  if (!fingerprint || types.some((type) => hasFingerprint(key, fingerprint, type))) return;
  throw new BrineError(
    `"fingerprint" is not that of "key", which is ${fingerprintOf(key, hashType)}. Correct or remove one of them`,
  );
}

/** The keys that the file needs for a host. Only a key or a fingerprint replaces a stored key. */
export async function missingKeys(
  host: Host,
  file: KnownHosts,
  hostname: string,
  request: Request,
): Promise<HostKey[]> {
  const stored = file.keysOf(hostLabel(hostname, request.port));
  refuseWrongKey(stored, request);
  const isPinned = Boolean(request.key ?? request.fingerprint);
  if (isPinned && fitting(stored, request).length > 0) return [];
  const wanted = await wantedKeys(host, hostname, request);
  const isKnown = wanted.some(({ key }) => stored.some((old) => old.key === key));
  if (!isPinned && stored.length > 0) {
    // A key of a new type is added only while the host still offers one that is stored.
    const others =
      request.enc && !isKnown ? await scanKeys(host, hostname, { ...request, enc: undefined }) : [];
    refuseChanged(hostname, file.path, stored, [...wanted, ...others]);
  }
  return isKnown ? [] : wanted;
}

/** Stores the keys. Returns the host's old and new keys. */
export async function storeKeys(
  file: KnownHosts,
  hostname: string,
  keys: readonly HostKey[],
  { key, port, fingerprint_hash_type: hashType }: Request,
): Promise<Dict> {
  const label = hostLabel(hostname, port);
  const old = describeKeys(file.keysOf(label), hashType);
  file.replace(label, keys);
  await file.save();
  const given = keys.map((one) => ({ ...one, hostname }));
  return dict({ old, new: key ? describeKeys(given) : describeKeys(keys, hashType) });
}

/** What `ssh-keygen -R` says. */
export const removalNote = (file: KnownHosts, label: string, lines: readonly number[]): string =>
  lines.length > 0
    ? `${lines.map((line) => `# Host ${label} found: line ${line}\n`).join('')}${file.path} updated.`
    : `Host ${label} not found in ${file.path}`;
