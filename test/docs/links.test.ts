import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { checkout } from '../support/fleet.ts';

const within = (folder: string) =>
  readdirSync(join(checkout, folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md'))
    .map((name) => join(folder, name));
const PAGES = ['README.md', 'CHANGELOG.md', ...['docs', 'test', 'examples'].flatMap(within)];

const prose = (path: string) => readFileSync(path, 'utf8').replace(/^ *```[^]*?^ *```/gm, '');

/** As GitHub makes them. */
const anchorsIn = (path: string) =>
  Array.from(prose(path).matchAll(/^#+ (.*)/gm), ([, heading]) =>
    heading!
      .toLowerCase()
      .replace(/[^\p{L}\d _-]/gu, '')
      .replaceAll(' ', '-'),
  );

/** The links of a page that stay within the project, as a path and an anchor. */
function linksIn(page: string) {
  const path = resolve(checkout, page);
  const text = prose(path).replace(/(`+).*?\1/g, 'code');
  return Array.from(text.matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g), ([, file, anchor]) => ({
    target: file ? resolve(dirname(path), file) : path,
    anchor,
  }));
}

test('every link leads to a file, and to a heading of it', () => {
  const links = PAGES.flatMap((page) => linksIn(page).map((link) => ({ page, ...link })));
  const broken = links.filter(
    ({ target, anchor }) => !existsSync(target) || (anchor && !anchorsIn(target).includes(anchor)),
  );
  expect(links.length).toBeGreaterThan(1000);
  expect(
    broken.map(({ page, target, anchor }) => `${page}: ${relative(checkout, target)}#${anchor}`),
  ).toEqual([]);
});

test("the README's table has every page of the manual", () => {
  const listed = linksIn('README.md').map(({ target }) => relative(checkout, target));
  const pages = within('docs').filter((page) => !/^docs\/reference\/.*\//.test(page));
  expect(pages.filter((page) => !listed.includes(page))).toEqual([]);
});
