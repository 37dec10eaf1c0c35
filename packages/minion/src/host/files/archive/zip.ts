import {
  chmodSync,
  constants,
  createWriteStream,
  mkdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { crc32 } from 'node:zlib';
import yauzl, { type Entry, type ZipFile } from 'yauzl';
import { BrineError } from '@brine/common/errors/error.ts';
import { runChecked } from '@brine/common/process/run.ts';
import { requireProgram } from '@brine/common/process/which.ts';
import type { ArchiveFormat, Member, Reading } from './members.ts';

/** Options that would make unzip read or write outside the empty folder that it is given. */
const REFUSED = /^-[a-zA-Z]*[dfu:]/;

/** The archive's directory is held in memory. */
const MAX_DIRECTORY_BYTES = 256 * 2 ** 20;

/** UTF-8, which Linux's `zip` writes without saying so. yauzl would read that as CP437. */
const nameOf = (entry: Entry): string => entry.fileNameRaw.toString();

/** The Unix type and permissions, or 0 where the archive has none. */
const modeOf = (entry: Entry): number => entry.externalFileAttributes >>> 16;

function kindOf(entry: Entry): Member['kind'] {
  if (nameOf(entry).endsWith('/')) return 'folder';
  return (modeOf(entry) & constants.S_IFMT) === constants.S_IFLNK ? 'link' : 'file';
}

/** An error handler that rethrows system errors, and replaces any other with `message`. */
const asArchiveError =
  (message: string) =>
  (error: Error): never => {
    throw 'syscall' in error || error.name === 'AbortError' ? error : new BrineError(message);
  };

async function withEntries<T>(
  path: string,
  use: (entries: Entry[], archive: ZipFile) => T | Promise<T>,
): Promise<T> {
  const notZip = asArchiveError(`${path} is not a ZIP file`);
  const options = { autoClose: false, decodeStrings: false };
  const archive = await yauzl.openPromise(path, options).catch(notZip);
  try {
    return await use(await entriesOf(archive).catch(notZip), archive);
  } finally {
    archive.close();
  }
}

async function entriesOf(archive: ZipFile): Promise<Entry[]> {
  const entries: Entry[] = [];
  let size = 0;
  for await (const entry of archive.eachEntry()) {
    size += 46 + entry.fileNameLength + entry.extraFieldLength + entry.fileCommentLength;
    if (size > MAX_DIRECTORY_BYTES) throw new Error('the directory is too large');
    entries.push(entry);
  }
  return entries;
}

async function writeEntry(
  archive: ZipFile,
  entry: Entry,
  file: string,
  signal?: AbortSignal,
): Promise<void> {
  if (entry.compressedSize === 0) return writeFileSync(file, '');
  const content = await archive.openReadStreamPromise(entry);
  // yauzl checks the size, but not the CRC.
  let crc = 0;
  content.on('data', (chunk: Buffer) => (crc = crc32(chunk, crc)));
  await pipeline(content, createWriteStream(file), { signal });
  if (crc !== entry.crc32) throw new Error('wrong checksum');
}

async function unpackHere(
  { extract_perms, signal }: Reading,
  archive: ZipFile,
  entries: Entry[],
  folder: string,
): Promise<void> {
  const pathOf = (entry: Entry): string => join(folder, nameOf(entry));
  for (const entry of entries) {
    const isFolder = kindOf(entry) === 'folder';
    mkdirSync(isFolder ? pathOf(entry) : dirname(pathOf(entry)), { recursive: true });
    if (isFolder) continue;
    const damaged = asArchiveError(`The archive's member '${nameOf(entry)}' is damaged`);
    await writeEntry(archive, entry, pathOf(entry), signal).catch(damaged);
  }
  for (const entry of entries.toReversed()) {
    const mode = modeOf(entry) & 0o7777;
    if (mode !== 0 && extract_perms !== false) chmodSync(pathOf(entry), mode);
  }
  // Links are created last, so that no earlier write can have followed one.
  for (const path of new Set(entries.filter((entry) => kindOf(entry) === 'link').map(pathOf))) {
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
    withEntries(path, (entries) =>
      entries.map((entry) => ({
        name: nameOf(entry).replace(/(?<=.)\/$/, ''),
        kind: kindOf(entry),
      })),
    ),
  unpack: (reading, _members, folder) =>
    withEntries(reading.path, async (entries, archive) => {
      if (entries.some((entry) => entry.isEncrypted()) && !reading.password) {
        throw new BrineError(
          "The archive is password-protected, but no password was specified. Please set the 'password' argument.",
        );
      }
      if (entries.every((entry) => entry.canDecodeFileData()) && reading.options.length === 0)
        await unpackHere(reading, archive, entries, folder);
      else await unpackWithUnzip(reading, folder);
      return entries.map(nameOf);
    }),
  keepsExisting: (options) => options.some((word) => /^-[a-zA-Z]*n/.test(word)),
};
