import { readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname } from 'node:path';
import { BrineError } from '@brine/common/errors/error.ts';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { decodeBase64 } from '@brine/common/text/base64.ts';
import { hexDigest } from '@brine/common/text/digest.ts';
import type { Context } from '../../../api/context.ts';
import { fetchSource } from '../../../sources/fetch.ts';
import { redacted } from '../../../sources/request.ts';
import { makeFolders, withPrivateFolder } from '../../files/folders.ts';
import { isFile } from '../../files/status.ts';
import type { RepositoryOptions } from '../repositories.ts';
import { Tools } from '../tool.ts';

const TRUSTED_FOLDER = '/etc/apt/trusted.gpg.d';
const ARMOUR = /-----BEGIN PGP PUBLIC KEY BLOCK-----([^]*?)-----END PGP PUBLIC KEY BLOCK-----/g;

/** How a public-key packet begins, in OpenPGP's old format and its new. */
const PUBLIC_KEY_TAGS = [0x98, 0x99, 0x9a, 0xc6];

export const hasKey = ({ key_url, key_text, keyid }: RepositoryOptions): boolean =>
  Boolean(key_url ?? key_text ?? keyid);

export function checkKeyOptions(options: RepositoryOptions, keyring: string | undefined): void {
  const { key_url, key_text, keyid, keyserver } = options;
  if ([key_url, key_text, keyid].filter(Boolean).length > 1) {
    throw new BrineError('Only one of "key_url", "key_text" and "keyid" is allowed');
  }
  if (keyid && !keyserver) throw new BrineError('both keyserver and keyid options required.');
  if (key_url?.startsWith('http:') && !options.allow_insecure_key) {
    throw new BrineError("'key_url' uses http, and 'allow_insecure_key' is False");
  }
  if (hasKey(options) && !options.aptkey && !keyring) {
    throw new BrineError(
      "with 'aptkey: False', the source needs a signed-by option that names the key's file",
    );
  }
}

/** Public keys in binary form, whether they came so or armoured. */
function binaryKeys(given: Buffer): Buffer {
  const blocks = Array.from(given.toString('latin1').matchAll(ARMOUR), ([, body = '']) =>
    // Headers and the checksum are not part of the data.
    decodeBase64(body.replace(/^.*:.*$|^\s*=.{4}\s*$/gm, '')),
  );
  const keys = blocks.length > 0 ? Buffer.concat(blocks) : given;
  if (PUBLIC_KEY_TAGS.includes(keys[0] ?? 0)) return keys;
  throw new BrineError('the key is not an OpenPGP public key');
}

function armoured(keys: Buffer): string {
  const body = keys.toString('base64').replace(/.{1,64}/g, '$&\n');
  return `-----BEGIN PGP PUBLIC KEY BLOCK-----\n\n${body}-----END PGP PUBLIC KEY BLOCK-----\n`;
}

function receiveKeys(context: Context, ids: readonly string[], keyserver = ''): Promise<Buffer> {
  const tools = new Tools(context, {});
  return withPrivateFolder(tmpdir(), async (home) => {
    const gpg = ['gpg', '--batch', `--homedir=${home}`];
    try {
      await tools.ask([...gpg, `--keyserver=${keyserver}`, '--recv-keys', '--', ...ids]);
      return Buffer.from((await tools.ask([...gpg, '--armor', '--export'])).stdout);
    } finally {
      await tools.ask(['gpgconf', `--homedir=${home}`, '--kill', 'all']);
    }
  });
}

async function fetchKeys(
  context: Context,
  { key_url, key_text = '', keyid, keyserver }: RepositoryOptions,
): Promise<Buffer> {
  if (keyid) return receiveKeys(context, keyid, keyserver);
  if (!key_url) return Buffer.from(key_text);
  const file = await fetchSource(context, key_url.trim());
  if (!file) throw new BrineError(`Error: file not found: ${redacted(key_url)}`);
  return readFileSync(file.path);
}

/** Writes the key to the source's own keyring, or else where apt trusts it for every source. */
export async function installKey(
  context: Context,
  options: RepositoryOptions,
  keyring: string | undefined,
): Promise<void> {
  const keys = binaryKeys(await fetchKeys(context, options));
  const isOwn = keyring && !(options.aptkey && isFile(keyring));
  const path = isOwn
    ? keyring
    : `${TRUSTED_FOLDER}/brine-${hexDigest('sha256', keys).slice(0, 16)}.gpg`;
  makeFolders(dirname(path), { mode: 0o755 });
  // apt goes by the ending, and reads keys as a user of its own.
  await writeAtomic(path, path.endsWith('.asc') ? armoured(keys) : keys, { mode: 0o644 });
}
