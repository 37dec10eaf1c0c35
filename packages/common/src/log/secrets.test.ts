import fc from 'fast-check';
import { afterEach, expect, test } from 'vitest';
import { toPlain, toValue } from '../values/convert.ts';
import { MASK, SecretSet } from './secret-set.ts';
import { forgetSecrets, keepSecrets, masked, maskedValue, secretsIn } from './secrets.ts';

afterEach(forgetSecrets);

test('no letter of a secret is left, however secrets overlap, and all else stays', () => {
  const text = (minLength) => fc.string({ unit: fc.constantFrom('a', 'b'), minLength });
  const property = fc.property(fc.array(text(4)), text(0), (secrets, line) => {
    const isSecret = (i) =>
      secrets.some((one) =>
        line.slice(Math.max(0, i + 1 - one.length), i + one.length).includes(one),
      );
    const rest = line.replace(/./g, (letter, i) => (isSecret(i) ? '' : letter));
    expect(new SecretSet(secrets).mask(line).replaceAll(MASK, '')).toBe(rest);
  });
  fc.assert(property, { seed: 3 });
});

test.for(['', 'a', 'me', 'me:'])('base64 hides nothing, after %j', (before) => {
  keepSecrets(['correct horse']);
  expect(masked(btoa(`${before}correct horse`)).replace(MASK, '').length).toBeLessThan(9);
});

test('a short secret is masked where it stands alone', () => {
  const key = Uint8Array.of(0xff, 0, 1);
  keepSecrets(['123', key]);
  const data = toValue({ pin: '123', port: 123, key });
  expect(toPlain(maskedValue(data))).toEqual({ pin: MASK, port: 123, key: MASK });
  expect(secretsIn(data)).toContain('123');
  for (const text of [
    'pin=123',
    'pin 123;',
    '--pin 123 --slot 1',
    '?pin=123&a={b: 1}',
    '"123"',
    'me:123@host',
    '+123\n',
    'a\n-123',
    '<a>123</a>',
  ])
    expect(masked(text)).toBe(text.replace('123', MASK));
  for (const text of ['10.0.0.123', '1234', 'a/123/b', '@@ -123 +123 @@', 'web-123', '\nx123'])
    expect(masked(text)).toBe(text);
});

test('a secret is found in quotes for a shell, and in a page', () => {
  keepSecrets([`it's<"so">`]);
  expect(masked(`'it'"'"'s<"so">' it&#39;s&lt;&#34;so&#34;&gt;`)).toBe(`'${MASK}' ${MASK}`);
});

test.for(['p%C3%A4%20s/%21%2A', 'p%C3%A4+s%2F%21%2A', 'p\\xE4 s/!*', 'p\\u00e4 s/!*'])(
  'it is found as %s',
  (form) => {
    keepSecrets(['pä s/!*']);
    expect(masked(form)).toBe(MASK);
  },
);

test('a PIN is masked where it stands alone, or the mask would give it away', () => {
  keepSecrets(['2026', 'no']);
  for (const text of ['echo 2026 | passwd', 'mysql -p2026', '{pin: 2026}', 'It is 2026.'])
    expect(masked(text)).toBe(text.replace('2026', MASK));
  for (const text of ['pid 120263', '2026-12-31', '1.2026.3', 'no change'])
    expect(masked(text)).toBe(text);
});

test('in a value, an ordinary word is not masked within another', () => {
  keepSecrets(['deploy', 'dep1oy']);
  expect(maskedValue(['deployer', 'pw=deploy', 'dep1oyer'])).toEqual([
    'deployer',
    `pw=${MASK}`,
    `${MASK}er`,
  ]);
});

test.for(['mysql -p', '-p', 'u%3A', 'line\\n', '\\u00fc'])(
  'but it is masked after %s',
  (before) => {
    keepSecrets(['deploy']);
    expect(maskedValue([`${before}deploy`, 'auto-redeploy'])).toEqual([
      before + MASK,
      'auto-redeploy',
    ]);
  },
);

test('a secret is masked as a key, unless it is an ordinary word', () => {
  keepSecrets(['Token-1', 'Token-2', 'admin']);
  const data = toValue({ 'Token-1': 'a', 'Token-2': 'b', admin: 'c' });
  expect(toPlain(maskedValue(data))).toEqual({ [MASK]: 'a', [`${MASK} (2)`]: 'b', admin: 'c' });
});
