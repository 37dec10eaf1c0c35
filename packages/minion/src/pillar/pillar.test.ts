import { describe, expect, test } from 'vitest';
import { dict } from '@brine/common/values/value.ts';
import { createPillar } from './pillar.ts';

/** A pillar whose compiles are numbered, and can be made to fail or wait. */
function counted(recompiles: boolean, settings = {}) {
  const state = { requests: [], held: [], errors: [], before: async () => {} };
  const pillar = createPillar({
    config: { saltenv: null, pillarenv: null, pillarenv_from_saltenv: false, ...settings },
    recompiles,
    onHeld: (data) => state.held.push(data.get('n')),
    source: {
      explain: async () => null,
      async compile(request) {
        const n = state.requests.push(request);
        await state.before();
        return { data: dict({ n }), errors: state.errors };
      },
    },
  });
  return { pillar, state };
}

const n = async (pillar) => (await pillar).get('n');
const override = dict({ a: 1 });

test.each([
  [{}, {}, [null, null]],
  [{ saltenv: 'a' }, {}, ['a', null]],
  [{ saltenv: 'a', pillarenv_from_saltenv: true }, {}, ['a', 'a']],
  [{ saltenv: 'a', pillarenv_from_saltenv: true }, { saltenv: 'b' }, ['b', 'b']],
  [{ pillarenv: 'c', pillarenv_from_saltenv: true }, { saltenv: 'b' }, ['b', 'c']],
  [{ pillarenv: 'c' }, { pillarenv: 'd' }, [null, 'd']],
])('config %j and call %j give %j on every path', async (settings, request, expected) => {
  const { pillar, state } = counted(true, settings);
  await pillar.current(request);
  await pillar.fresh(request);
  await pillar.pinned(request).current();
  const seen = state.requests.map(({ saltenv, pillarenv }) => [saltenv, pillarenv]);
  expect(seen).toEqual([expected, expected, expected]);
});

test('a single call compiles once for each environment and override', async () => {
  const { pillar, state } = counted(false);
  expect(state.requests).toEqual([]);
  for (const request of [{}, { pillarenv: 'lab' }, { override }]) {
    await Promise.all([pillar.current(request), pillar.fresh(request)]);
    await pillar.pinned(request).current();
  }
  expect(state.requests).toHaveLength(3);
  expect([await n(pillar.refresh()), await n(pillar.current())]).toEqual([4, 4]);
});

describe('a daemon', () => {
  test('holds only a clean result of the standard request', async () => {
    const { pillar, state } = counted(true);
    expect([await n(pillar.current()), await n(pillar.fresh())]).toEqual([1, 2]);
    await pillar.fresh({ override });
    await pillar.fresh({ pillarenv: 'lab' });
    state.errors = ['broken'];
    expect((await pillar.fresh()).get('_errors')).toEqual(['broken']);
    await expect(pillar.refresh()).rejects.toThrow(/last good copy[^]*broken/);
    expect(await pillar.current()).toEqual(dict({ n: 2 }));
    expect(state.held).toEqual([1, 2]);
  });

  test('keeps the newer of two compiles that end out of order', async () => {
    const { pillar, state } = counted(true);
    let release;
    state.before = () => new Promise((resolve) => (release = resolve));
    const slow = pillar.fresh();
    state.before = async () => {};
    await pillar.fresh();
    release();
    expect([await n(slow), await n(pillar.current())]).toEqual([1, 2]);
  });

  test('reads a copy that another process compiled', async () => {
    const { pillar, state } = counted(true);
    pillar.hold(dict({ n: 'given' }));
    expect([await n(pillar.current()), state.requests]).toEqual(['given', []]);
  });

  test('asks again after the master could not be reached', async () => {
    const { pillar, state } = counted(true);
    state.before = () => Promise.reject(new Error('no master'));
    await expect(pillar.current()).rejects.toThrow('no master');
    state.before = async () => {};
    expect(await n(pillar.current())).toBe(2);
  });

  test("keeps a template's changes within its own run", async () => {
    const { pillar } = counted(true);
    const run = pillar.pinned({});
    (await run.current()).set('n', 'run');
    (await pillar.current()).set('n', 'job');
    expect([await n(run.current()), await n(pillar.current())]).toEqual(['run', 1]);
  });
});
