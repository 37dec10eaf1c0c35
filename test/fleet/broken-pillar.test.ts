import { afterAll, beforeAll, expect, test } from 'vitest';
import { Fleet } from '../support/fleet.ts';

let fleet: Fleet;

beforeAll(async () => {
  fleet = await Fleet.start(
    { db: {}, web: {} },
    {
      'pillar/top.sls': "base: {'*': [common], db: [db]}",
      'pillar/common.sls': 'site: a',
      'pillar/db.sls': 'keep: {{ oops }}',
      'salt/t.j2': "{{ pillar.get('keep', 0) }}",
      'salt/nop.sls': 'a: {test.nop: [name: {{ pillar.site }}]}',
      'salt/orch.sls': "a: {salt.function: [name: test.ping, tgt: 'site:a', tgt_type: pillar]}",
    },
  );
});
afterAll(() => fleet.stop());

test.for([
  ['pillar.get', 'keep', '0'],
  ['pillar.ls'],
  ['pillar.raw'],
  ['config.get', 'keep', '0'],
  ['match.pillar', 'site:a'],
  ['cp.get_template', 'salt://t.j2', '/dev/null'],
  ['cmd.run', 'template=jinja', "echo {{ pillar.get('keep') }}"],
  ['state.apply', 'nop'],
])('%s fails on a broken pillar', async (call) => {
  const { code, stdout } = await fleet.brine('db', ...call);
  expect([code, stdout]).toEqual([1, expect.stringContaining('db.sls:1')]);
});

test('pillar.items shows what is sound, and fails', async () => {
  const shown = await fleet.minion('db').call('pillar.items');
  expect([shown.code, shown.json().local]).toEqual([
    1,
    { site: 'a', _errors: [expect.any(String)] },
  ]);
});

test('a plain command still runs, and so do states with force', async () => {
  expect(await fleet.ask('db', 'cmd.run', 'echo up')).toEqual({ db: 'up' });
  expect((await fleet.brine('db', 'state.apply', 'nop', 'force=True')).code).toBe(0);
});

test.for([[], ['--async'], ['-b', '1'], ['--preview-target']])(
  'a target that cannot be judged for one minion runs on the others, and fails: %s',
  async (flags) => {
    const { code, stdout, stderr } = await fleet.brine(...flags, '-I', 'site:a', 'test.ping');
    expect([code, stderr]).toEqual([1, expect.stringMatching(/Left out.*: db/)]);
    expect(stdout).toMatch(/web|job ID/);
  },
);

test('such a target fails a step of orchestration', async () => {
  const { code, stdout } = await fleet.runner('state.orchestrate', 'orch');
  expect([code, stdout]).toEqual([1, expect.stringContaining('db')]);
});

test('a function that is named twice gives both answers, and either failure', async () => {
  const ran = await fleet.brine('--out=json', 'web', 'cmd.run,cmd.run', 'exit 3', ',', 'echo b');
  expect([ran.code, ran.json().web]).toEqual([1, { 'cmd.run (1)': '', 'cmd.run': 'b' }]);
});

test('once the tree is mended, a reader needs no refresh', async () => {
  fleet.write({ 'pillar/db.sls': 'keep: 90' });
  expect(await fleet.ask('db', 'pillar.get', 'keep')).toEqual({ db: 90 });
});
