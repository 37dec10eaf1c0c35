import { readFileSync } from 'node:fs';
import { BrineError, isExpected, messageOf } from '@brine/common/errors/error.ts';
import { scratchFolder } from '@brine/common/process/full-disk.ts';
import { dict, type Dict } from '@brine/common/values/value.ts';
import { withPrivateFolder } from '../../files/folders.ts';
import type { Fetch, Host } from '../../host.ts';
import { isRemote, redacted } from '../../network/web-address.ts';
import { PackagePrograms } from '../programs.ts';
import type { RepositoryOptions } from '../repositories.ts';
import {
  isOwnKeyring,
  LEGACY_KEYRING,
  namedKeyring,
  orphanedKeyrings,
  readKeyring,
  trustedKeyrings,
  writeKeyring,
} from './keyring.ts';
import { binary, hasId, parseKeys, type PublicKey } from './openpgp.ts';
import type { Source } from './source.ts';

/** The URL, text or ids that identify a state's key, if it has one. */
export const keyOrigin = ({ key_url, key_text, keyid }: RepositoryOptions): string | undefined =>
  key_url ?? key_text ?? keyid?.join();

export function checkKeyOptions(options: RepositoryOptions, source: Source): void {
  const { key_url, key_text, keyid, keyserver } = options;
  if ([key_url, key_text, keyid].filter(Boolean).length > 1) {
    throw new BrineError('Only one of "key_url", "key_text" and "keyid" is allowed');
  }
  if (keyid && !keyserver) throw new BrineError('both keyserver and keyid options required.');
  if (key_url?.startsWith('http:') && !options.allow_insecure_key) {
    throw new BrineError("'key_url' uses http, and 'allow_insecure_key' is False");
  }
  if (keyOrigin(options) && !options.aptkey && !namedKeyring(source)) {
    throw new BrineError(
      "with 'aptkey: False', the source needs a signed-by option that names the key's file",
    );
  }
}

function receiveKeys(host: Host, ids: readonly string[], keyserver = ''): Promise<Buffer> {
  const programs = new PackagePrograms(host, {});
  return withPrivateFolder(scratchFolder(), async (home) => {
    const gpg = ['gpg', '--batch', `--homedir=${home}`];
    try {
      await programs.ask([...gpg, `--keyserver=${keyserver}`, '--recv-keys', '--', ...ids]);
      return Buffer.from((await programs.ask([...gpg, '--armor', '--export'])).stdout);
    } finally {
      await programs.ask(['gpgconf', `--homedir=${home}`, '--kill', 'all']);
    }
  });
}

/** The server of `key_url` could not be reached, or returned an error. */
export class KeyUnreachable extends BrineError {}

async function fetchBytes(
  host: Host,
  fetch: Fetch,
  { key_url, key_text = '', keyid, keyserver }: RepositoryOptions,
): Promise<Buffer> {
  if (keyid) return receiveKeys(host, keyid, keyserver);
  if (!key_url) return Buffer.from(key_text);
  const address = key_url.trim();
  const file = await fetch(address).catch((error) => {
    throw isRemote(address) && isExpected(error) ? new KeyUnreachable(messageOf(error)) : error;
  });
  if (!file) throw new BrineError(`Error: file not found: ${redacted(key_url)}`);
  return readFileSync(file.path);
}

const holds = (keyring: readonly PublicKey[], key: PublicKey): boolean =>
  keyring.some((held) => binary([held]).equals(binary([key])));

const isSameKey = (a: PublicKey, b: PublicKey): boolean => a.fingerprints[0] === b.fingerprints[0];

/** The key that a state gives, and the keyring that is to have it. */
export class RepositoryKey {
  readonly #held: PublicKey[];
  #fetched: Promise<PublicKey[]> | undefined;

  constructor(
    private readonly host: Host,
    private readonly fetch: Fetch,
    private readonly options: RepositoryOptions,
    readonly path: string,
    /** Whether the keyring's other keys are to stay. */
    private readonly isShared: boolean,
  ) {
    this.#held = readKeyring(path);
  }

  /** The keys to compare with. Without `signed-by`, any key that apt already trusts counts. */
  #usable(): PublicKey[] {
    if (!isOwnKeyring(this.path) || this.#held.length > 0) return this.#held;
    return trustedKeyrings()
      .filter((path) => !isOwnKeyring(path))
      .flatMap(readKeyring);
  }

  #keys(): Promise<PublicKey[]> {
    return (this.#fetched ??= fetchBytes(this.host, this.fetch, this.options).then((bytes) => {
      const keys = parseKeys(bytes);
      if (keys.length > 0) return keys;
      throw new BrineError('the key is not an OpenPGP public key');
    }));
  }

  /** A vendor's package often takes over the keyring that was needed to install it. */
  async #isPackaged(): Promise<boolean> {
    if (this.#held.length === 0 || isOwnKeyring(this.path)) return false;
    const search = ['dpkg-query', '--search', '--', this.path];
    return (await new PackagePrograms(this.host, {}).ask(search, [1])).code === 0;
  }

  /** Whether the keyring holds any key. */
  get isInstalled(): boolean {
    return this.#held.length > 0;
  }

  /** Whether the key comes over a protocol that lets an attacker replace it. */
  get isForgeable(): boolean {
    return /^(http|ftp):/i.test(this.options.key_url?.trim() ?? '');
  }

  /** The key is fetched to find out, unless it is named by its id or nothing is there yet. */
  async isCurrent(): Promise<boolean> {
    const [usable, { keyid }] = [this.#usable(), this.options];
    if (usable.length === 0) return false;
    if (await this.#isPackaged()) return true;
    const wanted = keyid
      ? keyid.map((id) => usable.find((key) => hasId(key, id)))
      : await this.#keys();
    if (!wanted.every((key) => key !== undefined)) return false;
    const hasOthers = !this.isShared && this.#held.some((key) => !holds(wanted, key));
    return !hasOthers && wanted.every((key) => holds(usable, key));
  }

  describe(): Dict {
    const old = this.#held.map(({ fingerprints }) => fingerprints[0]).join(', ');
    return dict({ new: this.path, old: old || null });
  }

  async install(): Promise<void> {
    const keys = await this.#keys();
    const others = this.#held.filter((old) => !keys.some((key) => isSameKey(key, old)));
    await writeKeyring(this.path, [...(this.isShared ? others : []), ...keys]);
    // Remove Brine's other copies, which would stay trusted after this key is replaced.
    for (const path of trustedKeyrings().filter((each) => /\/brine-[\da-f]+\.gpg$/.test(each))) {
      if (isOwnKeyring(this.path) && binary(readKeyring(path)).equals(binary(keys))) {
        await writeKeyring(path, []);
      }
    }
  }
}

/**
 * The keyrings to rewrite when the entries `removed` are deleted, with their remaining keys. The
 * keys `ids` are removed from all of apt's keyrings, and an archive's key with its last entry.
 */
export function keyringsWithout(
  unwanted: Source | undefined,
  removed: readonly Source[],
  remaining: readonly Source[],
  ids: readonly string[],
): Map<string, PublicKey[]> {
  const malformed = ids.find((id) => !/^(0x)?[\da-f]{8,64}$/i.test(id));
  if (malformed) throw new BrineError(`keyid: '${malformed}' is not a key's id or fingerprint`);
  const inUse = remaining.map(namedKeyring);
  const named = [unwanted ?? [], removed].flat().flatMap((source) => namedKeyring(source) ?? []);
  const paths = [LEGACY_KEYRING, ...trustedKeyrings(), ...named.filter((p) => !inUse.includes(p))];
  const edits = new Map<string, PublicKey[]>();
  for (const path of ids.length > 0 ? paths : []) {
    const keys = readKeyring(path);
    const kept = keys.filter((key) => !ids.some((id) => hasId(key, id)));
    if (kept.length < keys.length) edits.set(path, kept);
  }
  if (removed.length > 0) for (const path of orphanedKeyrings(remaining)) edits.set(path, []);
  return edits;
}
