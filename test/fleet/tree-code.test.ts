// A minion daemon whose tree has code that fails or never ends.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Fleet } from '../support/fleet.ts';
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
