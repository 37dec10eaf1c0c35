import { readFileSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { hexDigest } from '@brine/common/text/digest.ts';
import { makeFolders } from '../../files/folders.ts';
import { isFile } from '../../files/status.ts';
import { pathsIn } from '../stamp.ts';
import { armoured, binary, parseKeys, type PublicKey } from './openpgp.ts';
import { bareUri, optionOf, type Source } from './source.ts';

const TRUSTED_FOLDER = '/etc/apt/trusted.gpg.d';

/** Where `apt-key add` put keys. apt 3 no longer reads it. */
export const LEGACY_KEYRING = '/etc/apt/trusted.gpg';

/** The keyrings that apt trusts for every source that names none. */
export const trustedKeyrings = (): string[] =>
  pathsIn(TRUSTED_FOLDER).filter((path) => /\.(gpg|asc)$/.test(path));

export const isOwnKeyring = (path: string): boolean => path.startsWith(`${TRUSTED_FOLDER}/brine-`);

/** Brine's own keyring for an archive, so that a key can be replaced and removed with its sources. */
export const archiveKeyring = (source: Source, folder = TRUSTED_FOLDER): string =>
  `${folder}/brine-archive-${hexDigest('sha256', bareUri(source)).slice(0, 16)}.gpg`;

/** Brine's keyrings that apt trusts for every source, and that none of these entries needs. */
export function orphanedKeyrings(sources: readonly Source[]): string[] {
  const needed = sources.map((source) => namedKeyring(source) ?? archiveKeyring(source));
  return trustedKeyrings().filter(
    (path) => path.includes('/brine-archive-') && !needed.includes(path),
  );
}

/** The first file that `signed-by` names. It may name fingerprints too. */
export const namedKeyring = (source: Source): string | undefined =>
  optionOf(source, 'signed-by')
    ?.split(',')
    .find((word) => word.startsWith('/'));

export const readKeyring = (path: string): PublicKey[] =>
  isFile(path) ? parseKeys(readFileSync(path)) : [];

/** Deletes the file if there are no keys. */
export async function writeKeyring(path: string, keys: readonly PublicKey[]): Promise<void> {
  if (keys.length === 0) return rmSync(path, { force: true });
  makeFolders(dirname(path), { mode: 0o755 });
  // apt picks the format by the extension, and reads keys as the unprivileged user `_apt`.
  await writeAtomic(path, path.endsWith('.asc') ? armoured(keys) : binary(keys), { mode: 0o644 });
}
