import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { faultOfImport, LAYERS } from '../../scripts/layers.mjs';
import { checkout } from '../support/fleet.ts';

const page = readFileSync(join(checkout, 'docs/architecture.md'), 'utf8');

test.for([
  ['master/src/jobs/watch.ts', '../store/jobs.ts', 'allowed'],
  ['master/src/jobs/watch.ts', '@brine/minion/context/embed.ts', 'allowed'],
  ['master/src/store/jobs.ts', '../jobs/watch.ts', 'store may not import from jobs'],
  ['minion/src/host/files/owner.ts', '../../define/context.ts', 'host may not import from define'],
  ['master/src/jobs/watch.ts', '@brine/minion/host/host.ts', 'master may not import'],
  ['common/src/text/glob.ts', '../../../minion/src/host/host.ts', 'as @brine/minion'],
  ['common/src/novel/a.ts', '../text/glob.ts', 'give novel a place'],
])('the linter on %s importing %s', ([file, specifier, fault]) => {
  expect(faultOfImport(`/packages/${file}`, specifier) ?? 'allowed').toContain(fault);
});

test.for(Object.keys(LAYERS))('the architecture page shows the layers of %s', (name) => {
  const rows = page
    .slice(page.indexOf(`| \`${name}\` `))
    .split('\n\n')[0]
    .split('\n')
    .slice(2);
  const shown = rows.flatMap((row) => row.split('|')[1].match(/[\w.-]+/g));
  expect(shown).toEqual(LAYERS[name].trim().split(/\s+/));
  expect(shown.toSorted()).toEqual(readdirSync(join(checkout, 'packages', name, 'src')).sort());
});

test('each file that the architecture page names exists', () => {
  const named = [...page.matchAll(/`(common|minion|master)\/([^`]+)`/g)];
  expect(named.length).toBeGreaterThan(30);
  const paths = named.map(([, name, path]) => `packages/${name}/src/${path}`);
  expect(paths.filter((path) => !existsSync(join(checkout, path)))).toEqual([]);
});
