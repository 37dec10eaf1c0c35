// OpenPGP signatures of sources, which gpg verifies.
import { closeSync, openSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { BrineError } from '@brine/common/errors/error.ts';
import { scratchFolder } from '@brine/common/process/full-disk.ts';
import { runChecked, runProcess, type Ran } from '@brine/common/process/run.ts';
import { requireProgram } from '@brine/common/process/which.ts';
import type { Context } from '../define/context.ts';
import { bytesOf, headOf, type Body } from '../host/files/content.ts';
import { withPrivateFolder } from '../host/files/folders.ts';
import { isFile, isFolder } from '../host/files/status.ts';
import { unverified } from './unverified.ts';

/** Whose signatures count. */
export interface Signers {
  readonly signed_by_any?: readonly string[] | undefined;
  readonly signed_by_all?: readonly string[] | undefined;
  readonly keyring?: string | undefined;
  readonly gnupghome?: string | undefined;
}

export interface Signed {
  readonly body: Body;
  /** What messages call it. */
  readonly label: string;
  /** The path of its detached signature. Absent when the signature is inline. */
  readonly signature: string | undefined;
}

/** In batch mode gpg stops at the first key that has expired. Any key in the keyring is trusted. */
const OPTIONS = ['--no-batch', '--no-tty', '--no-auto-key-retrieve', '--trust-model=always'];

/** Why a signature does not count, by gpg's word for it. */
const FAULTS = new Map([
  ['BADSIG', 'made its signature for other content'],
  ['NO_PUBKEY', 'is not in the keyring'],
  ['EXPKEYSIG', 'has expired'],
  ['EXPSIG', 'made a signature that has expired'],
  ['REVKEYSIG', 'has been revoked'],
]);

/** A keyring gets a home of its own, since gpg ignores `--keyring` in a home that uses keyboxd. */
async function keyOptions(context: Context, signers: Signers, scratch: string): Promise<string[]> {
  const home = resolve(
    signers.gnupghome ?? context.environment.GNUPGHOME ?? join(homedir(), '.gnupg'),
  );
  if (signers.keyring === undefined) {
    if (!isFolder(home)) throw new BrineError(`the GnuPG home ${home} does not exist`);
    return ['--homedir', home];
  }
  let keyring = resolve(home, signers.keyring);
  if (!isFile(keyring)) throw new BrineError(`the keyring ${keyring} does not exist`);
  if (headOf({ path: keyring }, 512).includes('-----BEGIN PGP')) {
    const stdin = Buffer.from(readFileSync(keyring, 'utf8').replaceAll('\uFEFF', ''));
    keyring = join(scratch, 'keyring.gpg');
    await runChecked(['gpg', '--homedir', scratch, '--batch', '--output', keyring, '--dearmor'], {
      stdin,
    });
  }
  return ['--homedir', scratch, '--no-default-keyring', '--keyring', keyring];
}

/** The fingerprints of the keys, and of their primary keys, that made a good signature. */
function goodSigners(status: readonly string[][]): Set<string> {
  const found = new Set<string>();
  let good = false;
  for (const [word, ...fields] of status) {
    // VALIDSIG also follows the signature of a key that has expired or been revoked.
    if (word === 'NEWSIG' || word === 'GOODSIG' || FAULTS.has(word ?? ''))
      good = word === 'GOODSIG';
    if (word !== 'VALIDSIG' || !good) continue;
    for (const fingerprint of [fields[0], fields[9]]) if (fingerprint) found.add(fingerprint);
  }
  return found;
}

/** Throws unless the status lines show the required signatures. gpg's exit status is too strict. */
function judge({ stderr }: Ran, report: string, signers: Signers): void {
  const { signed_by_any: any = [], signed_by_all: all = [] } = signers;
  const status = report.split('\n').map((line) => line.split(' ').slice(1));
  const good = goodSigners(status);
  const reasons = status.flatMap(([word = '', key]) =>
    FAULTS.has(word) ? [`the key ${key} ${FAULTS.get(word)}`] : [],
  );
  const refuse = (...more: string[]): never => {
    throw new BrineError([...more, ...reasons].join('; '));
  };
  const count = (word: string): number => status.filter(([first]) => first === word).length;
  if (count('BADSIG') > 0) refuse();
  if (count('PLAINTEXT') > 1) refuse('it holds more than one message');
  if (good.size === 0 && reasons.length > 0) refuse();
  if (good.size === 0) refuse(`no signature was found\n${stderr.toString().trim()}`);
  if (any.length > 0 && !any.some((key) => good.has(key))) {
    refuse('no key in signed_by_any made a valid signature');
  }
  const absent = all.find((key) => !good.has(key));
  if (absent) refuse(`the key ${absent} in signed_by_all made no valid signature`);
}

/** Gives the signed text of an inline signature if `extracts`. */
async function runGpg(
  context: Context,
  { body, label, signature }: Signed,
  signers: Signers,
  extracts: boolean,
): Promise<Buffer> {
  try {
    return await withPrivateFolder(scratchFolder(), async (scratch) => {
      const report = join(scratch, 'status');
      const argv = [
        requireProgram('gpg'),
        ...(await keyOptions(context, signers, scratch)),
        ...OPTIONS,
        `--status-file=${report}`,
        ...(extracts ? ['--output=-'] : []),
        '--verify',
        '--',
        ...(signature === undefined ? [] : [resolve(signature)]),
        // Given the name of a detached signature alone, gpg would look for its data beside it.
        'path' in body ? '/dev/fd/3' : '-',
      ];
      const descriptors = 'path' in body ? [openSync(body.path, 'r')] : [];
      const stdin = 'path' in body ? undefined : body;
      const ran = await runProcess(argv, { stdin, descriptors, signal: context.signal }).finally(
        () => descriptors.forEach(closeSync),
      );
      if (ran.aborted || ran.code < 0) throw new BrineError('gpg was stopped');
      judge(ran, isFile(report) ? readFileSync(report, 'latin1') : '', signers);
      return ran.stdout;
    });
  } catch (error) {
    if (!(error instanceof BrineError)) throw error;
    throw unverified(label, error.message);
  }
}

/** gpg ignores unsigned data around a message. Only ASCII armour shows where a message ends. */
function isOneArmouredMessage(body: Body): boolean {
  const text = bytesOf(body).toString('latin1').trim();
  const ends = text.match(/^-----END PGP /gm)?.length;
  return (
    text.startsWith('-----BEGIN PGP ') && ends === 1 && /\n-----END PGP [A-Z]+-----$/.test(text)
  );
}

/** Throws unless all of a file is signed as asked. */
export async function checkSignature(
  context: Context,
  signed: Signed,
  signers: Signers,
): Promise<void> {
  await runGpg(context, signed, signers, false);
  if (signed.signature === undefined && !isOneArmouredMessage(signed.body)) {
    throw unverified(
      signed.label,
      'it is not one armoured message, so it may have data outside its signed part',
    );
  }
}

/** The part of a file that is signed as asked. */
export async function signedText(
  context: Context,
  signed: Signed,
  signers: Signers,
): Promise<string> {
  const inline = signed.signature === undefined;
  const extracted = await runGpg(context, signed, signers, inline);
  return (inline ? extracted : bytesOf(signed.body)).toString();
}
