import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Fleet, run } from '../support/fleet.ts';

let fleet: Fleet;

beforeAll(async () => {
  const named = (host: string) => ({ config: { grains: { host } } });
  fleet = await Fleet.start(
    { web1: named('alpha'), web2: named('beta'), db: named('gamma') },
    {
      'salt/top.sls': "base: {'*': [conf]}",
      'salt/conf.sls': `
fine: test.succeed_without_changes
conf:
  file.managed:
    - name: @ROOT@/{{ grains.id }}.conf
    - contents: [name {{ grains.host }}, leader web1]`,
      'web1.conf': 'name alpha\nleader old\n',
      'web2.conf': 'name beta\nleader old\n',
      'db.conf': 'name gamma\nleader web1\n',
    },
  );
});
afterAll(() => fleet.stop());

async function drift(...args: string[]) {
  const ran = await fleet.runner('state.drift', ...args);
  return { code: ran.code, ...ran.json() };
}

test('minions that differ only in their own names are one entry, and nothing changes', async () => {
  const { code, stdout } = await run(fleet.master.command('brine-run', 'state.drift', '*'));
  expect(code).toBe(2);
  expect(stdout.replaceAll(fleet.root, '').replace(/ +$/gm, '')).toBe(`2 minions drifted: web1, web2
----------
          ID: conf
    Function: file.managed
        Name: /<id>.conf
     Comment: The file /<id>.conf is set to be changed
              Note: No changes made, actual changes may
              be different due to other states.
     Changes:
              ----------
              diff:
                  ---
                  +++
                  @@ -1,2 +1,2 @@
                   name <host>
                  -leader old
                  +leader web1

1 minion clean: db

minions: 3, clean: 1, drifted: 2, failed: 0
`);
  expect(readFileSync(join(fleet.root, 'web1.conf'), 'utf8')).toContain('leader old');
});

test('only a fleet that is all in order is clean', async () => {
  expect(await drift('db', 'conf', 'batch=1')).toEqual({
    code: 0,
    summary: { minions: 1, clean: 1, drifted: 0, failed: 0 },
    groups: [{ status: 'clean', minions: ['db'], states: [], errors: [] }],
  });
  expect(await run(fleet.master.command('brine-run', 'state.drift', 'web*', 'nope'))).toMatchObject(
    {
      code: 1,
      stdout: expect.stringMatching(/^2 minions failed: web1, web2\n +Error: No matching sls/),
    },
  );
  const unmatched = await fleet.runner('state.drift', 'none');
  expect([unmatched.code, unmatched.stderr]).toEqual([
    1,
    'ERROR: No minions matched the target.\n',
  ]);
  await fleet.minion('db').stop();
  expect(await drift('db,web1', 'tgt_type=list', 'timeout=1')).toMatchObject({
    code: 1,
    groups: [
      { status: 'failed', minions: ['db'], errors: [expect.stringContaining('did not return')] },
      { status: 'drifted', minions: ['web1'] },
    ],
  });
});
