import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { bundle } from '../../scripts/bundle.mjs';
import { checkout, run } from '../support/fleet.ts';

const PARSERS = ['messages', 'enrolment', 'returns', 'templates', 'yaml', 'targets', 'routes'];
const CAPS = ['prlimit', '--cpu=60', process.execPath, '--max-old-space-size=512'];

beforeAll(() => bundle({ 'test/fuzz/run': 'test/fuzz/run.ts' }));

test.for(PARSERS)('seeded input to %s gives a result or a clear error', async (name) => {
  const ran = await run([...CAPS, join(checkout, 'dist/test/fuzz/run.cjs'), name, '1000']);
  const { read, faults } = ran.json();
  expect(faults).toEqual([]);
  // Input that was all refused at the door would show nothing.
  expect(read).toBeGreaterThan(50);
});
