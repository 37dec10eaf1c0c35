import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatSource } from './source.ts';
import { EMBEDDED_KEY, formatStanzas, parseStanza } from './stanza.ts';

const KEY = ['Signed-By:', ' -----BEGIN PGP PUBLIC KEY BLOCK-----', ' .', ' mQINBF', ' -----END'];
const STANZA = [
  '# ours',
  'types: deb deb-src',
  'URIs: http://a',
  '\thttp://b',
  'Suites: x y z',
  '#Components: old',
  'Components: main',
  'Architectures-Add: i386 s390x',
  ...KEY,
];

test('a stanza stands for an entry of each type, URI and suite', () => {
  const sources = parseStanza(STANZA);
  expect(sources).toHaveLength(12);
  expect(formatSource(sources[11]!)).toBe(
    `deb-src [arch+=i386,s390x signed-by=${EMBEDDED_KEY}] http://b z main #ours`,
  );
});

test('whichever entries are removed or disabled, the stanzas stand for just the rest', () => {
  const sources = parseStanza(STANZA);
  const fates = fc.array(fc.constantFrom('keep', 'drop', 'disable'), { minLength: 12 });
  fc.assert(
    fc.property(fates, (fate) => {
      const wanted = sources.flatMap((source, i) =>
        fate[i] === 'drop' ? [] : [{ ...source, disabled: fate[i] === 'disable' }],
      );
      const stanzas = formatStanzas(wanted, STANZA).join('\n').split('\n\n').filter(Boolean);
      const read = stanzas.flatMap((text) => parseStanza(text.split('\n')));
      expect(read.map(formatSource).sort()).toEqual(wanted.map(formatSource).sort());
      for (const text of stanzas) expect(text).toContain(KEY.join('\n'));
    }),
    { seed: 1 },
  );
});

test("an entry's new comment goes above its fields, and the others stay", () => {
  const commented = parseStanza(STANZA).map((source) => ({ ...source, comment: 'theirs' }));
  expect(formatStanzas(commented, STANZA)).toEqual(STANZA.toSpliced(1, 0, '# theirs'));
});
