import {
  chmodSync,
  constants,
  createReadStream,
  createWriteStream,
  mkdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { PassThrough } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { crc32, createInflateRaw } from 'node:zlib';
import { BrineError, hasCode } from '@brine/common/errors/error.ts';
import { runChecked } from '@brine/common/process/run.ts';
import { requireProgram } from '@brine/common/process/which.ts';
import type { ArchiveFormat, Member, Reading } from './members.ts';
import { readZipEntries, type ZipEntry } from './zip-directory.ts';

const [STORED, DEFLATED] = [0, 8];

/** These would have unzip look or write elsewhere than in the empty folder that it is given. */
const REFUSED = /^-[a-zA-Z]*[dfu:]/;

function kindOf({ name, mode }: ZipEntry): Member['kind'] {
  if (name.endsWith('/')) return 'folder';
  return (mode & constants.S_IFMT) === constants.S_IFLNK ? 'link' : 'file';
}

async function writeEntry({ path, signal }: Reading, entry: ZipEntry, file: string): Promise<void> {
  const { start, packedSize, name } = entry;
  if (packedSize === 0) return writeFileSync(file, '');
  const damaged = new BrineError(`The archive's member '${name}' is damaged`);
  let crc = 0;
  const unpacked = entry.method === DEFLATED ? createInflateRaw() : new PassThrough();
  unpacked.on('data', (chunk: Buffer) => (crc = crc32(chunk, crc)));
  try {
    const packed = createReadStream(path, { start, end: start + packedSize - 1 });
    await pipeline(packed, unpacked, createWriteStream(file), { signal });
  } catch (error) {
    throw hasCode(error, 'Z_DATA_ERROR', 'Z_BUF_ERROR') ? damaged : error;
  }
  if (crc !== entry.crc) throw damaged;
}

async function unpackHere(reading: Reading, entries: ZipEntry[], folder: string): Promise<void> {
  for (const entry of entries) {
    const path = join(folder, entry.name);
    mkdirSync(kindOf(entry) === 'folder' ? path : dirname(path), { recursive: true });
    if (kindOf(entry) !== 'folder') await writeEntry(reading, entry, path);
  }
  for (const entry of entries.toReversed()) {
    const mode = entry.mode & 0o7777;
    if (mode !== 0 && reading.extract_perms !== false) chmodSync(join(folder, entry.name), mode);
  }
  // Links come last, so that nothing above can have gone through one.
  for (const name of new Set(
    entries.filter((entry) => kindOf(entry) === 'link').map((entry) => entry.name),
  )) {
    const path = join(folder, name);
    const target = readFileSync(path);
    rmSync(path);
    symlinkSync(target, path);
  }
}

async function unpackWithUnzip(
  { path, options, password, signal }: Reading,
  folder: string,
): Promise<void> {
  const refused = options.find((word) => REFUSED.test(word));
  if (refused) throw new BrineError(`The unzip option '${refused}' is not supported`);
  // Other users can read a program's arguments, but not its environment.
  const env = {
    LC_ALL: 'C.UTF-8',
    UNZIP: password ? `-P "${password.replace(/["\\]/g, '\\$&')}"` : '',
  };
  await runChecked([requireProgram('unzip'), '-q', ...options, path, '-d', folder], {
    env,
    signal,
  });
}

/** The usual archive needs no program. Passwords, options and rare compressions need `unzip`. */
export const zip: ArchiveFormat = {
  list: ({ path }) =>
    readZipEntries(path).map((entry) => ({
      name: entry.name.replace(/(?<=.)\/$/, ''),
      kind: kindOf(entry),
    })),
  async unpack(reading, _members, folder) {
    const entries = readZipEntries(reading.path);
    const encrypted = entries.some((entry) => entry.encrypted);
    if (encrypted && !reading.password) {
      throw new BrineError(
        "The archive is password-protected, but no password was specified. Please set the 'password' argument.",
      );
    }
    const usual = entries.every(({ method }) => method === STORED || method === DEFLATED);
    if (usual && !encrypted && reading.options.length === 0)
      await unpackHere(reading, entries, folder);
    else await unpackWithUnzip(reading, folder);
    return entries.map(({ name }) => name);
  },
  keepsExisting: (options) => options.some((word) => /^-[a-zA-Z]*n/.test(word)),
};
