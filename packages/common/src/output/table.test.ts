import { expect, test } from 'vitest';
import { loadYaml } from '../yaml/load.ts';
import { formatOutput } from './format.ts';
import { plain } from './palette.ts';

const shown = (format, yaml: string) =>
  formatOutput(format, loadYaml(yaml, 'test'), { paint: plain });

test('a table has a column for every key, and no line break or control code', async () => {
  expect(await shown('table', 'web: [{a: 1, b: "x\\ny"}, {a: 22, c: "\\e[2J"}]\ndb: text'))
    .toBe(`web:
    ----------------------
    | a  | b   | c       |
    ----------------------
    |  1 | x y |         |
    | 22 |     | \\x1b[2J |
    ----------------------
db:
    text
`);
  expect(await shown('table', 'web: {/: {size: 5}}')).toContain('| / |    5 |');
});

test('a profile has the slowest state last, and still shows what is no run', async () => {
  const runs = `
    web:
      cmd_|-a_|-slow_|-run: {result: false, duration: 12.5}
      test_|-b_|-quick_|-nop: {result: true, duration: 0.25}
    db: [It did not compile]`;
  expect(await shown('profile', runs)).toMatch(
    /quick \| test.nop \| True +\| +0.250 \|\n.*slow .*False.*12.500.*\n.*\n +2 states in 12.750 ms\ndb:\n +- It did not compile/,
  );
});

test("pprint is Python's", async () => {
  expect(await shown('pprint', 'web: {b: [1, null], a: "\\e"}')).toBe(
    "{'web': {'a': '\\x1b', 'b': [1, None]}}\n",
  );
});
