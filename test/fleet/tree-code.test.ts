// A minion daemon whose tree has code that fails or never ends.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Fleet, until } from '../support/fleet.ts';
import { stoppedAfter } from '../support/jobs.ts';

test.concurrent(
  'a grain function that throws stops states and pillar until it works',
  async (t) => {
    const module = (file: string) => `import { readFileSync } from 'node:fs';
    export const role = () => ({ role: readFileSync('@ROOT@/${file}', 'utf8') });`;
    const files = {
      role: 'db',
      'salt/_grains/site.mjs': module('role'),
      'salt/top.sls': "base: {'*': [a]}",
      'salt/a.sls': "{{ grains.get('role', 'none') }}-{{ pillar.role }}: test.nop",
      'pillar/top.sls': "base: {'*': [a]}",
      'pillar/a.sls': "role: {{ grains.get('role', 'none') }}",
    };
    // With two environments, a sync needs the top file.
    const config = { file_roots: { base: ['@ROOT@/salt'], other: ['@ROOT@/other'] } };
    const fleet = await stoppedAfter(t, Fleet.start({ web: {} }, files, { config }));
    const ask = async (...args: string[]) => JSON.stringify(await fleet.ask('web', ...args));
    const fault = /_grains\/site\.mjs:2: ENOENT.*should return \{\}/;
    const spoil = async () => {
      rmSync(join(fleet.root, 'role'));
      expect(await ask('saltutil.refresh_grains')).toMatch(fault);
    };
    expect(await ask('state.apply')).toContain('db-db');

    await spoil();
    for (const call of ['state.apply', 'pillar.items', 'state.check'])
      expect(await ask(call)).toMatch(fault);
    expect(await ask('grains.items')).toContain('site.mjs:2: ENOENT');
    expect((await fleet.runner('state.check', 'web')).stdout).toMatch(fault);
    expect(await fleet.ask('-G', '_errors:*', 'cmd.run', 'echo up')).toEqual({ web: 'up' });
    expect(await fleet.ask('-I', 'role:db', 'saltutil.sync_grains')).toEqual({ web: [] });
    fleet.write({ role: 'db' });
    expect(await ask('state.apply', 'a')).toContain('db-db');

    await spoil();
    fleet.write({ moved: 'db', 'salt/_grains/site.mjs': module('moved') });
    expect(await ask('state.apply')).toContain('db-db');
  },
);

test.concurrent('a grain function that never ends is stopped, and the daemon starts', async (t) => {
  const files = {
    'salt/_grains/site.mjs': `import { existsSync } from 'node:fs';
      export async function endless() {
        if (!existsSync('@ROOT@/hang')) return;
        await Promise.resolve();
        /(a+)+b/.test('a'.repeat(64));
      }
      export const later = () => ({ later: 1 });`,
  };
  const fleet = await stoppedAfter(t, Fleet.start({ web: {} }, files));
  await fleet.ask('web', 'saltutil.sync_grains');
  const web = fleet.minion('web');
  await web.stop();
  fleet.write({ hang: '' });
  await web.start();
  expect((await fleet.ask('web', 'grains.item', 'later', '_errors')).web).toEqual({
    later: 1,
    _errors: [expect.stringMatching(/endless\(\) in .*site\.mjs:2 .*did not finish in 10 s/)],
  });
});

test.concurrent.for([
  ['template', '{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}'],
  ['module', "a: {{ salt['own.spin']() }}"],
])("an endless %s in a minion's own pillar does not hold its daemon up", async ([, text], t) => {
  const files = {
    'salt/_modules/own.mjs': `import { defineFunction } from 'brine';
      export const spin = defineFunction({ summary: '', args: {}, effect: 'pure', run() { for (;;); } });`,
    'pillar/top.sls': "base: {'*': [a]}",
    'pillar/a.sls': 'a: 1',
  };
  const config = {
    file_client: 'local',
    file_roots: { base: ['@ROOT@/salt'] },
    pillar_roots: { base: ['@ROOT@/pillar'] },
    pillar_timeout: 5,
  };
  const fleet = await stoppedAfter(t, Fleet.start({ web: { config } }, files));
  await fleet.ask('web', 'saltutil.sync_modules');
  expect(await fleet.ask('web', 'pillar.items')).toEqual({ web: { a: 1 } });
  expect(JSON.stringify(await fleet.ask('web', 'pillar.explain', 'a'))).toContain('a.sls');
  fleet.write({ 'pillar/a.sls': `{% do salt['file.touch']('@ROOT@/began') %}\n${text}` });
  const compiling = fleet.ask('web', 'pillar.items');
  await until('the compile has begun', () => existsSync(join(fleet.root, 'began')));
  expect(await Promise.race([compiling, fleet.ask('web', 'pillar.get', 'a')])).toEqual({ web: 1 });
  expect((await compiling).web._errors.join()).toMatch(/pillar_timeout|time limit|over the limit/);
});
