// The diff of a file that others cannot read stays on the minion, unless someone asks for it.
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { sls, type States } from '../support/converge.ts';
import { Fleet } from '../support/fleet.ts';
import { need } from '../support/needs.ts';

const EDITS: States = {
  managed: ['file.managed', { contents: 'secret2' }],
  checked: ['file.managed', { contents: 'secret2', check_cmd: '! cat' }],
  serialize: ['file.serialize', { dataset: { key: 'secret2' }, merge_if_exists: true }],
  misread: ['file.serialize', { dataset: { a: 1 }, merge_if_exists: true, serializer: 'json' }],
  replace: ['file.replace', { pattern: 'key', repl: 'new' }],
  line: ['file.line', { mode: 'replace', match: 'key', content: 'secret2' }],
  block: ['file.blockreplace', { content: 'secret2', append_if_not_found: true }],
  keyvalue: ['file.keyvalue', { key: 'key', separator: ': ', value: 'secret2' }],
  append: ['file.append', { text: 'secret2' }],
  prepend: ['file.prepend', { text: 'secret2' }],
  comment: ['file.comment', { regex: 'key' }],
  ini: ['ini.options_present', { sections: { key: 'secret2' }, separator: ':' }],
};
const IDS = Object.keys(EDITS);
const tree = (more: object = {}) =>
  sls(
    Object.fromEntries(
      Object.entries(EDITS).map(([id, [fun, args]]) => [
        id,
        [fun, { name: `@ROOT@/out/${id}`, ...args, ...more }],
      ]),
    ),
  );

let fleet: Fleet;
beforeAll(async () => {
  fleet = await Fleet.start(
    { web1: {} },
    {
      'salt/plain.sls': tree(),
      'salt/shown.sls': tree({ show_changes: true }),
      'salt/fired.sls': tree({ fire_event: true }),
    },
  );
});
afterAll(() => fleet.stop());

function reset(fileMode: number, folderMode = 0o755) {
  fleet.write(Object.fromEntries(IDS.map((id) => [`out/${id}`, 'key: secret\n'])));
  for (const id of IDS) chmodSync(join(fleet.root, 'out', id), fileMode);
  chmodSync(join(fleet.root, 'out'), folderMode);
}
beforeEach(() => reset(0o640));

const holding = (word: string, run: Record<string, { __id__: string }>) =>
  Object.values(run)
    .filter((result) => JSON.stringify(result).includes(word))
    .map(({ __id__ }) => __id__);
const ask = async (...args: string[]) => (await fleet.ask('web1', ...args)).web1;

test.for([
  [0o640, 0o755],
  [0o644, 0o750],
] as const)('with modes %i and %i the result says that the diff is withheld', async (modes) => {
  reset(modes[0], modes[1]);
  expect(holding('secret', await ask('state.apply', 'plain', 'test=True'))).toEqual([]);
  const run = await ask('state.apply', 'plain');
  expect(holding('secret', run)).toEqual([]);
  expect(holding('withheld', run)).toEqual(IDS);
});

test('a public file, the state or the call has it shown', async () => {
  expect(holding('secret', await ask('state.apply', 'shown'))).toEqual(IDS);
  reset(0o600);
  expect(holding('secret', await ask('state.apply', 'plain', 'show_changes=True'))).toEqual(IDS);
  reset(0o644);
  expect(holding('secret', await ask('state.apply', 'plain'))).toEqual(IDS);
});

test('a file that is about to become private is private', async () => {
  reset(0o644);
  const path = join(fleet.root, 'out/managed');
  const run = await ask('state.single', 'file.managed', path, 'contents=secret2', 'mode=600');
  expect(holding('withheld', run)).toHaveLength(1);
});

test('brine-call shows it, unless an event takes the result to the master', async () => {
  const call = async (name: string) =>
    (await fleet.minion('web1').call('state.apply', name)).json().local;
  expect(holding('secret', await call('plain'))).toEqual(IDS);
  reset(0o600);
  expect(holding('secret', await call('fired'))).toEqual([]);
});

test('a crontab is private', async (t) => {
  need(t, 'root', 'crontab');
  fleet.write({ 'salt/table': '1 1 * * * secret2\n' });
  const state = ['state.single', 'cron.file', 'name=salt://table', 'user=nobody', 'test=True'];
  expect(Object.values(await ask(...state))).toMatchObject([
    { result: null, comment: expect.not.stringContaining('secret2') },
  ]);
  expect(holding('secret2', await ask(...state, 'show_changes=True'))).toHaveLength(1);
});

test('the ini functions withhold old values', async () => {
  fleet.write({ 'out/ini': '[a]\nb = secret\nc = secret\nd = secret\ne = secret\n' });
  const path = join(fleet.root, 'out/ini');
  chmodSync(path, 0o600);
  expect(await ask('ini.set_option', path, '{a: {b: new}}')).toContain('withheld');
  expect(await ask('ini.remove_option', path, 'a', 'c')).toContain('withheld');
  expect(await ask('ini.remove_option', path, 'a', 'd', 'show_changes=True')).toBe('secret');
  expect(await ask('ini.remove_section', path, 'a')).toContain('withheld');
});

test('a template and a slot get the old values themselves', async () => {
  const [path, moved] = [join(fleet.root, 'out/ini'), join(fleet.root, 'out/moved')];
  fleet.write({
    'out/ini': '[a]\nb = one\nc = two\n',
    'salt/move.sls': `
${moved}:
  file.managed:
    - contents:
        - {{ salt['ini.remove_option']('${path}', 'a', 'b') }}
        - __slot__:salt:ini.remove_option(${path}, a, c)`,
  });
  chmodSync(path, 0o600);
  await ask('state.apply', 'move');
  expect(readFileSync(moved, 'utf8')).toBe('one\ntwo\n');
});

test('functions withhold it too', async () => {
  const [one, other] = [join(fleet.root, 'out/line'), join(fleet.root, 'out/block')];
  expect(await ask('file.replace', one, 'key', 'new')).toContain('withheld');
  expect(await ask('file.get_diff', one, other)).toContain('withheld');
  expect(await ask('file.get_diff', one, other, 'show_changes=True')).toContain('+key: secret');
});
