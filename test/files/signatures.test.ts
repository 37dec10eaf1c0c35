// Signatures of sources, made and verified by gpg.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { onHost, type States } from '../support/file-host.ts';
import { unmet } from '../support/needs.ts';

const PREPARE = `
  mkdir -m 700 home; export GNUPGHOME=$PWD/home; trap 'gpgconf --kill all' EXIT
  g() { gpg -q --batch --passphrase '' "$@"; }; then='--faked-system-time 20200101T000000!'
  for k in a b revoked; do g --quick-gen-key $k@example.org ed25519; done
  g $then --quick-gen-key expired@example.org ed25519 sign 1d
  for k in a b; do g -k --with-colons $k@ | awk -F: '/^fpr/ { print $10; exit }' > $k.fpr; done
  g --quick-add-key $(cat b.fpr) ed25519 sign
  echo genuine > file; echo altered > other; mkdir top; cp file top; tar -cf top.tar top
  sha256sum file > sums; g -u a@ -b sums; g -u a@ --clearsign sums; g -u a@ -b top.tar
  for k in a b revoked; do g -u $k@ -o $k.sig -b file; done; g $then -u expired@ -o expired.sig -b file
  cat a.sig b.sig > ab.sig; cat expired.sig a.sig > rotated.sig
  g -u a@ -o clear --clearsign file; g -u a@ -o binary -s file
  cat other clear > prefixed; cat clear other > suffixed; cat binary other > trailed; (sha256sum other; cat sums.asc) > padded.asc
  sed 's/^:-----/-----/' $(grep -l revoked@ home/openpgp-revocs.d/*) | g --import
  g --export a@ > a.gpg; g -a --export a@ > a.asc; cp a.sig file.sig
  (printf '\\357\\273\\277'; sed 's/$/\\r/' a.asc) > bom.asc`;

describe.skipIf(unmet('root', 'namespaces', 'gpg'))('signatures', () => {
  let keys: string;
  let [a, b] = ['', ''];
  beforeAll(() => {
    keys = mkdtempSync(join(tmpdir(), 'brine-keys-'));
    execFileSync('sh', ['-ec', PREPARE], { cwd: keys, stdio: 'pipe' });
    a = readFileSync(join(keys, 'a.fpr'), 'utf8').trim();
    b = readFileSync(join(keys, 'b.fpr'), 'utf8').trim();
  });
  afterAll(() => rmSync(keys, { recursive: true }));

  const at = (name: string) => join(keys, name);
  const managed = (cases: Record<string, object>): States =>
    Object.fromEntries(
      Object.entries(cases).map(([id, args]) => [
        id,
        [
          'file.managed',
          { name: `@/out/${id}`, source: at('file'), gnupghome: at('home'), ...args },
        ],
      ]),
    );

  test('a file with the signatures that were asked for is installed', async () => {
    const states = managed({
      all: { signature: at('ab.sig'), signed_by_all: [a, b] },
      any: { signature: at('b.sig'), signed_by_any: [a, b.toLowerCase()] },
      armoured: { signature: at('a.sig'), keyring: at('a.asc') },
      bom: { signature: at('a.sig'), keyring: at('bom.asc') },
      clear: { source: at('clear'), signature: true },
      contents: { source: null, contents: 'genuine', signature: at('a.sig') },
      detached: { signature: at('a.sig') },
      keyring: { signature: at('ab.sig'), keyring: at('a.gpg'), gnupghome: null },
      rotated: { signature: at('rotated.sig'), signed_by_any: a },
      sums: { source_hash: at('sums'), source_hash_sig: at('sums.sig'), signed_by_all: a },
      sumsinline: { source_hash: at('sums.asc'), source_hash_sig: true },
      tree: { signature: at('a.sig'), keyring: 'salt://a.asc' },
      unsigned: { signature: false, keyring: at('a.asc') },
    });
    const { runs, printed } = await onHost(
      states,
      `mkdir out; cp ${at('a.asc')} salt; apply; ls out`,
    );
    expect(Object.values(runs[0] ?? {}).filter(({ result }) => !result)).toEqual([]);
    expect(printed).toEqual(Object.keys(states));
  });

  test('any other fails, in a dry run too, and says why', async () => {
    const cases: Record<string, [string, object]> = {
      altered: ['for other content', { source: at('other'), signature: at('a.sig') }],
      contents: ['for other content', { source: null, contents: 'x', signature: at('a.sig') }],
      missing: ['not found', { signature: at('none.sig') }],
      junk: ['no signature was found', { signature: at('other') }],
      inlineAsDetached: ['no signature was found', { source: at('other'), signature: at('clear') }],
      detachedAsInline: ['no signature was found', { source: at('file.sig'), signature: true }],
      signersAlone: ['no signature was found', { signed_by_any: a }],
      keyringAlone: ['no signature to verify', { keyring: at('a.asc') }],
      blank: ['no signature to verify', { signature: '' }],
      noSigners: ['an empty list', { signature: at('a.sig'), signed_by_any: [] }],
      blankSigner: ['whole fingerprint', { signature: at('a.sig'), signed_by_any: '' }],
      expired: ['has expired', { signature: at('expired.sig') }],
      revoked: ['has been revoked', { signature: at('revoked.sig') }],
      stranger: ['not in the keyring', { signature: at('b.sig'), keyring: at('a.gpg') }],
      any: ['signed_by_any', { signature: at('a.sig'), signed_by_any: b }],
      all: ['signed_by_all', { signature: at('a.sig'), signed_by_all: [a, b] }],
      short: ['whole fingerprint', { signature: at('a.sig'), signed_by_any: a.slice(-16) }],
      homeless: ['does not exist', { signature: at('a.sig'), gnupghome: '@/none' }],
      backend: ['name a public key', { signature: at('a.sig'), sig_backend: 'asymmetric' }],
      prefixed: ['outside its signed part', { source: at('prefixed'), signature: true }],
      suffixed: ['outside its signed part', { source: at('suffixed'), signature: true }],
      trailed: ['outside its signed part', { source: at('trailed'), signature: true }],
      sums: ['for other content', { source_hash: at('sums'), source_hash_sig: at('a.sig') }],
      skipped: [
        'no signature',
        { source_hash: at('sums'), source_hash_sig: true, skip_verify: true },
      ],
      padded: [
        'one sum',
        { source: at('other'), source_hash: at('padded.asc'), source_hash_sig: true },
      ],
      bareSum: ['a file of sums', { source_hash: '0'.repeat(64), source_hash_sig: true }],
      noSum: ['needs a source_hash', { source_hash_sig: true }],
    };
    const entries = Object.entries(cases);
    const { runs, printed } = await onHost(
      managed(Object.fromEntries(entries.map(([id, [, args]]) => [id, args]))),
      'mkdir out; apply test=True; apply; ls out',
    );
    const expected = Object.fromEntries(
      entries.map(([id, [why]]) => [id, { result: false, comment: expect.stringContaining(why) }]),
    );
    expect(runs).toMatchObject([expected, expected]);
    expect(printed).toEqual([]);
  });

  test('downloads and archives are verified, and a download that fails is not kept', async () => {
    const server = createServer(({ url = '' }, response) => response.end(readFileSync(at(url))));
    await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
    onTestFinished(() => void server.close());
    const web = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const signed = (signature: string) => ({
      signature: `${web}/${signature}`,
      gnupghome: at('home'),
    });
    const source = `${web}/top.tar`;
    const { runs, printed } = await onHost(
      {
        good: ['archive.extracted', { name: '@/out/good', source, ...signed('top.tar.sig') }],
        bad: ['archive.extracted', { name: '@/out/bad', source, ...signed('a.sig') }],
        cached: ['file.cached', { name: `${web}/other`, ...signed('a.sig') }],
        present: [
          'file.managed',
          {
            name: '@/file',
            source: `${web}/file`,
            source_hash: `${web}/sums`,
            ...signed('sums.sig'),
          },
        ],
      },
      `echo genuine > file; apply; find out -type f; find root -name other -o -name top.tar`,
    );
    expect(Object.values(runs[0] ?? {}).map(({ result }) => result)).toEqual([
      true,
      false,
      false,
      false,
    ]);
    expect(printed).toEqual(['out/good/top/file']);
  });
});
