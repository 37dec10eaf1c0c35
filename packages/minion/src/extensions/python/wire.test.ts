import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { OrderedDict } from '@brine/common/values/ordered.ts';
import { repr } from '@brine/common/values/repr.ts';
import { Dict, Float, tuple } from '@brine/common/values/value.ts';
import { scalars, SEEDED, valuesOf } from '../../../../../test/support/arbitrary-values.ts';
import { need } from '../../../../../test/support/needs.ts';
import { decodeLine, encodeLine } from './wire.ts';

const ECHO = `import sys
from brine_bridge import wire
for line in sys.stdin.buffer:
    sys.stdout.buffer.write(wire.encode(wire.decode(line)))`;

test('values come back from Python as they went', (t) => {
  need(t, 'python3');
  const odd = [NaN, -Infinity, -0, 1e22].map((number) => new Float(number));
  const keys = new Dict([
    [tuple([1, 'a']), '\ud800\u2028\n'],
    [2n ** 70n, new Uint8Array([255])],
  ]);
  const values = [odd, keys, ...fc.sample(valuesOf(scalars), SEEDED)];
  const echoed = execFileSync('python3', ['-B', '-c', ECHO], {
    cwd: join(import.meta.dirname, 'runtime'),
    input: values.map((value) => `${encodeLine(value)}\n`).join(''),
    encoding: 'utf8',
  });
  const returned = echoed.trimEnd().split('\n').map(decodeLine);
  expect(returned.map((value) => repr(value))).toEqual(values.map((value) => repr(value)));
});

test("Python's OrderedDict is told apart from its dict", (t) => {
  need(t, 'python3');
  const script = `import sys, collections
from brine_bridge import wire
sys.stdout.buffer.write(wire.encode([collections.OrderedDict(b=1, a=2), dict(b=1, a=2)]))`;
  const cwd = join(import.meta.dirname, 'runtime');
  const line = execFileSync('python3', ['-B', '-c', script], { cwd, encoding: 'utf8' });
  expect(decodeLine(line).map((value) => [value instanceof OrderedDict, repr(value)])).toEqual([
    [true, "{'b': 1, 'a': 2}"],
    [false, "{'b': 1, 'a': 2}"],
  ]);
});
