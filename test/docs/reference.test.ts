import { expect, test } from 'vitest';
import * as z from 'zod';
import { builtInStates } from '@brine/minion/states/built-in.ts';
import { faultsOf } from '../../scripts/reference/faults.ts';

const sound = { summary: 'Keeps it.', args: { name: z.string().describe('Its name.') } };
const example = 'root: {alias.present: [target: ann]}';

test.each([
  [sound, example, []],
  [sound, undefined, [/export a moduleDoc/]],
  [{ ...sound, args: { name: z.string() } }, example, [/name needs a sentence/]],
  [{ ...sound, args: { name: z.custom().describe('A.') } }, example, [/name needs its type/]],
  [sound, 'root: {alias.present: []}', [/'target' is missing/]],
  [sound, 'root: {alias.present: [target: ann, tagret: bob]}', [/no use for tagret/]],
  [sound, 'root: {alias.absent: []}', [/does not use the module/]],
])('the reference lists what is undocumented: %#', async (definition, text, faults) => {
  await builtInStates.prepare();
  const doc = text === undefined ? undefined : { summary: 'Aliases.', example: text };
  const definitions = new Map([['alias.present', definition]]);
  expect(faultsOf({ kind: 'states', name: 'alias', doc, definitions })).toEqual(
    faults.map((fault) => expect.stringMatching(fault)),
  );
});
