import { expect, test } from 'vitest';
import { findDigest, parseDigest } from './source-hash.ts';

const [A, B] = ['a'.repeat(64), 'b'.repeat(64)];

test.for([B, `sha256=${B}`, ` SHA256 = ${B.toUpperCase()}\n`, `sha256:${B}`])(
  'reads the sum %j',
  (text) => {
    expect(parseDigest(text)).toEqual({ type: 'sha256', sum: B });
  },
);

test.for(['', 'junk', 'a'.repeat(33), `md5=${B}`, 'g'.repeat(32)])('refuses the sum %j', (text) => {
  expect(() => parseDigest(text)).toThrow(/invalid/i);
});

test.for([
  `${A}  app.tgz.sig\n${B}  app.tgz\n`,
  `${A} *myapp.tgz\r\n${B} *app.tgz\r\n`,
  `${A}  ./other\n${B}  ./dist/app.tgz\n`,
  `SHA256 (other) = ${A}\nSHA256 (app.tgz) = ${B}\n`,
  `other sha256=${A}\napp.tgz sha256=${B}`,
  `\ufeff${B}\n`,
  `${B}  -\n`,
  `sha256:${B}`,
  `# release 2\n{"sha256": "${B}"}`,
  `SHA2-256(stdin)= ${B}`,
  `${A}  my app.tgz\n${B}  app.tgz\n`,
  ` ${A} 12 other\n ${B} 345 app.tgz\n`,
  `other: ${A}\napp.tgz: ${B}\n`,
  `${A}  dist/app.tgz\n${B}  app.tgz\n`,
  `${B}  app.tgz\n${'c'.repeat(32)}  app.tgz\n`,
])('finds the right sum in %j', (listing) => {
  expect(findDigest(listing, ['app.tgz'])?.sum).toBe(B);
});

test('an earlier name wins, and a list with no sum gives none', () => {
  expect(findDigest(`${A}  app.tgz\n${B}  chosen\n`, ['chosen', 'app.tgz'])?.sum).toBe(B);
  expect(findDigest('<html>Not found</html>', ['app.tgz'])).toBeUndefined();
});

test.for([
  `${A}  other\n`,
  `${A}  app.tgz.sig\n${B}  myapp.tgz\n`,
  `${A}  my app.tgz\n`,
  `SHA256 (other) = ${A}\n`,
  `${A}\n${B}\n`,
  `${A}\n${B}  other\n`,
  `${A}  linux/app.tgz\n${B}  darwin/app.tgz\n`,
])('takes no sum from %j', (listing) => {
  expect(findDigest(listing, ['app.tgz'])).toBeUndefined();
});

test('the folders of a path choose between files of one name', () => {
  const listing = `${A}  darwin/app\n${B}  linux/app\n`;
  expect(findDigest(listing, ['example.org/v1/linux/app'])?.sum).toBe(B);
});
