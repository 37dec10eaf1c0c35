import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SEEDED } from '../../../../../test/support/arbitrary-values.ts';
import { need } from '../../../../../test/support/needs.ts';
import { compareDebVersions } from './apt/version.ts';
import { compareRpmVersions } from './dnf/version.ts';
import type { VersionOrder } from './system.ts';
import { VersionRule } from './version.ts';

/** Pairs of versions that begin alike, so that their later parts decide. */
function pairsOf(marks: string[], releases: string[]) {
  const unit = fc.constantFrom(
    '0',
    '1',
    '02',
    '10',
    '9007199254740993',
    'a',
    'b',
    'Z',
    'rc',
    '.',
    '.',
    ...marks,
  );
  const text = fc.string({ unit, maxLength: 3 });
  const ending = fc.tuple(
    fc.constantFrom('', '', '', '', '0:', '1:', '10:'),
    text,
    fc.constantFrom(...releases),
  );
  return fc
    .sample(fc.tuple(text, ending, ending), { ...SEEDED, numRuns: 300 })
    .map(([start, ...ends]) =>
      ends.map(([epoch, rest, release]) => `${epoch}1${start}${rest}${release}`),
    );
}

/** The pairs on which `compare` and a script, which reads a pair a line, disagree. */
function disagreements(compare: VersionOrder, pairs: string[][], script: string) {
  const input = pairs.map((pair) => `${pair.join(' ')}\n`).join('');
  const answers = execFileSync('sh', ['-c', script], { input, encoding: 'utf8' })
    .trim()
    .split(/\s+/);
  return pairs.filter(([a, b], i) => Math.sign(compare(a!, b!)) !== Number(answers[i]));
}

test("Debian's versions are in dpkg's order", (t) => {
  need(t, 'dpkg');
  expect(
    disagreements(
      compareDebVersions,
      pairsOf(['~', '+'], ['', '', '-0', '-1', '-1~bpo', '-a-1', '-10']),
      `while read a b; do
       if dpkg --compare-versions $a lt $b; then echo -1
       elif dpkg --compare-versions $a eq $b; then echo 0; else echo 1; fi
     done`,
    ),
  ).toEqual([]);
});

test("rpm's versions are in rpm's order", (t) => {
  need(t, 'rpm');
  expect(
    disagreements(
      compareRpmVersions,
      pairsOf(['~', '+', '^', '_'], ['-1', '-1', '-1.el9', '-1~b', '-10']),
      `rpm --eval '%{lua: for line in io.lines() do print(rpm.vercmp(line:match("(%S+) (%S+)")) .. " ") end}'`,
    ),
  ).toEqual([]);
});

test.for([
  ['1.2-3', '2:1.2-3', true],
  ['1:1.2-3', '2:1.2-3', false],
  ['=1.2*', '2:1.2.9-1', true],
  ['1.2*', '1.3', false],
  ['>= 1.2, <2', '1.10', true],
  ['>=1.2,<2', '2', false],
  ['<2', '1:1.0', false],
  ['>1,!=1.5', '1.5', false],
  ['1.2', '1.2-1', false],
] as const)('the rule %s, of %s: %s', ([rule, version, accepted]) => {
  expect(new VersionRule(rule, compareDebVersions).accepts(version)).toBe(accepted);
});

test('on rpm, a version without a release stands for any', () => {
  expect(new VersionRule('1.2', compareRpmVersions).accepts('1.2-7.el9')).toBe(true);
});

test.for(['>>1', '1,', '--force', '1 2'])('%s is no rule', (rule) => {
  expect(() => new VersionRule(rule, compareDebVersions)).toThrow('is not a version');
});
