import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Fleet, run, start, until } from '../support/fleet.ts';
import { need } from '../support/needs.ts';

const note = (name: string) => `
note-${name}:
  file.managed:
    - name: @ROOT@/${name}
    - source: salt://tier.jinja
    - template: jinja`;
const setTier = (value: string) => `
tier-${value}:
  grains.present:
    - name: tier
    - value: ${value}
    - reload_grains: True`;

let fleet: Fleet;
beforeAll(async () => {
  fleet = await Fleet.start(
    { web1: {} },
    {
      'salt/top.sls': "base: {'*': [tiers]}",
      'salt/_grains/tier.mjs': "export const tier = () => ({ tier: 'bronze' });",
      'salt/tier.jinja': "{{ grains['tier'] }}",
      'salt/tiers.sls': [
        note('first'),
        setTier('silver'),
        note('second'),
        setTier('gold'),
        note('third'),
      ].join(''),
      'salt/slow.sls': `
quick: test.nop
waiting:
  cmd.run:
    - name: touch @ROOT@/begun; for i in $(seq 600); do [ -e @ROOT@/go ] && break; sleep 0.1; done`,
    },
  );
});
afterAll(() => fleet.stop());

test("templates see a module's default grain, and then each value that the run gives it", async () => {
  expect((await fleet.brine('web1', 'state.apply')).code).toBe(0);
  const notes = ['first', 'second', 'third'].map((name) =>
    readFileSync(join(fleet.root, name), 'utf8'),
  );
  expect(notes).toEqual(['bronze', 'silver', 'gold']);
  expect(await fleet.ask('-G', 'tier:gold', 'grains.get', 'tier')).toEqual({ web1: 'gold' });
});

test('a terminal shows which state is running, and brine-call must wait its turn', async (context) => {
  need(context, 'script');
  const command = fleet.master.command('brine', 'web1', 'state.apply', 'slow').join(' ');
  const { seen, done } = start(['script', '-qec', command, '/dev/null'], {
    env: { TERM: 'xterm' },
  });
  await until('progress is shown', () =>
    seen.stdout.includes('web1: state 2 of 2: waiting (cmd.run)'),
  );
  await until('the command runs', () => existsSync(join(fleet.root, 'begun')));

  const minion = fleet.minion('web1');
  const refused = await minion.call('state.single', 'test.nop', 'name=a');
  expect([refused.code, refused.stdout]).toEqual([1, expect.stringContaining('is running as PID')]);
  const queued = run(
    minion.command('brine-call', 'state.single', 'test.nop', 'name=a', 'queue=True'),
  );
  fleet.write({ go: '' });
  expect([(await done).code, (await queued).code]).toEqual([0, 0]);
});
