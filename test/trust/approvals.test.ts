import { expect, test } from 'vitest';
import { Fleet, until } from '../support/fleet.ts';
import { stoppedAfter } from '../support/jobs.ts';
import { need } from '../support/needs.ts';

const TREE = {
  'pillar/top.sls': "base: {'*': [all], 'G@role:db': [db], 'G@roles:mail': [mail]}",
  'pillar/all.sls': "rack: r-{{ grains.get('rack', 0) }}",
  'pillar/db.sls': 'db: s3cret',
  'pillar/mail.sls': 'mail: s3cret',
  'live/top.sls': "live: {'*': [keys]}",
  'live/keys.sls': 'live: s3cret',
};
const REFUSED = 'brine-run pillar.approve web';

async function started(t, files = {}, config = {}) {
  const fleet = await stoppedAfter(t, Fleet.create());
  fleet.write({ ...TREE, ...files });
  const pillar_roots = { base: [`${fleet.root}/pillar`], live: [`${fleet.root}/live`] };
  fleet.master.configure({ pillarenv: 'base', pillar_roots, ...config });
  await fleet.master.start();
  const web = fleet.addMinion('web');
  await web.start();
  /** The pillar that the minion gets when it asks by itself. */
  const own = async (...args) => (await web.call('pillar.items', ...args)).json().local;
  const refusedFor = async (name, ...args) =>
    expect(await own(...args)).toEqual({
      _errors: [expect.stringMatching(`${name} would.*${REFUSED}`)],
    });
  return { fleet, web, own, refusedFor };
}

test.concurrent(
  'a grain that a minion sets itself needs approval, also after a restart',
  async (t) => {
    const { fleet, web, own, refusedFor } = await started(t);
    await web.call('grains.setval', 'rack', '7');
    await web.call('grains.setval', 'role', 'db');
    await refusedFor("grain 'role'");
    await fleet.master.logged(REFUSED);
    expect((await fleet.runner('state.check', 'web')).stdout).toContain(REFUSED);
    const explained = await web.call('pillar.explain', 'db');
    expect([explained.code, explained.stdout.includes('s3cret')]).toEqual([1, false]);

    await fleet.runner('cache.clear_all', 'web');
    await fleet.master.stop();
    await fleet.master.start();
    const preview = (await fleet.runner('pillar.approve', 'web', 'test=True')).json();
    await refusedFor("grain 'role'");
    expect(preview).toHaveProperty('web');
    const approved = (await fleet.runner('pillar.approve', 'web')).json();
    expect(approved.web.grains).toMatchObject({ role: { new: 'db' } });
    expect(await own()).toEqual({ rack: 'r-7', db: 's3cret' });
    expect((await fleet.runner('pillar.approve', 'wbe')).code).toBe(1);
  },
);

test.concurrent("an operator's job approves what it sets, and no more", async (t) => {
  const { fleet, web, own, refusedFor } = await started(t, {
    'salt/mail.sls': 'faulty: grains.present\nroles: {grains.list_present: [value: mail]}',
  });
  await fleet.ask('web', 'grains.setval', 'role', 'db');
  expect(await fleet.ask('web', 'pillar.get', 'db')).toEqual({ web: 's3cret' });

  await web.call('grains.append', 'roles', 'mail');
  await fleet.ask('web', 'grains.append', 'roles', 'other');
  await fleet.ask('web', 'state.apply', 'mail', 'test=True');
  await refusedFor("grain 'roles'");
  await web.call('grains.remove', 'roles', 'mail');
  await fleet.ask('web', 'state.apply', 'mail');
  expect(await own()).toMatchObject({ db: 's3cret', mail: 's3cret' });
});

test.concurrent(
  'an environment is approved by a job that names it, or by the runner',
  async (t) => {
    const { fleet, web, own, refusedFor } = await started(t);
    // A refusal for a grain is over once a job has approved that grain.
    await web.call('grains.setval', 'role', 'db');
    await refusedFor("grain 'role'");
    await fleet.ask('web', 'grains.setval', 'role', 'db');
    await refusedFor("pillarenv 'live'", 'pillarenv=live');
    expect((await fleet.runner('pillar.approve', 'web')).json().web.pillarenv).toBe('live');
    expect(await own('pillarenv=live')).toEqual({ live: 's3cret' });

    await fleet.addMinion('two').start();
    expect(await fleet.ask('two', 'pillar.items', 'pillarenv=live')).toEqual({
      two: { live: 's3cret' },
    });
  },
);

test.concurrent("the mine's allow_tgt goes by approved grains too", async (t) => {
  const { fleet, web, own } = await started(t);
  await fleet.ask('web', 'mine.send', 'test.ping', 'allow_tgt=team:ops', 'allow_tgt_type=grain');
  await web.call('grains.setval', 'team', 'ops');
  const withheld = await web.call('mine.get', '*', 'test.ping');
  expect([withheld.json().local, withheld.stderr]).toEqual([{}, expect.stringContaining(REFUSED)]);
  fleet.write({
    'pillar/all.sls': "mine: {{ salt.saltutil.runner('cache.mine', tgt='*') | json }}",
  });
  expect(JSON.stringify(await own())).not.toContain('test.ping');
  await fleet.master.logged('cache.mine: it is withheld for web');
  await fleet.runner('pillar.approve', 'web');
  expect((await web.call('mine.get', '*', 'test.ping')).json().local).toEqual({ web: true });
});

test.concurrent('an environment is not approved along with something else', async (t) => {
  const { fleet, web, own, refusedFor } = await started(t, { 'salt/nop.sls': 'a: test.nop' });
  const stillRefused = () => refusedFor("pillarenv 'live'", 'pillarenv=live');
  await stillRefused();
  await fleet.runner('pillar.approve', '*');
  await stillRefused();
  await web.call('grains.setval', 'role', 'db');
  const { still_refused } = (await fleet.runner('pillar.approve', 'web')).json().web;
  expect(still_refused).toEqual({ pillarenv: 'live' });
  await fleet.ask('web', 'state.apply', 'nop', 'saltenv=live');
  await stillRefused();
  await fleet.runner('pillar.approve', '*', 'pillarenv=live');
  expect(await own('pillarenv=live')).toEqual({ live: 's3cret' });
});

test.concurrent("a minion's stored grains and targets on them are no way round", async (t) => {
  const { fleet, web, own, refusedFor } = await started(t, {
    'pillar/all.sls': `
{% if salt.saltutil.runner('cache.grains', tgt='web').web.get('a') %}a: s3cret{% endif %}
{% if salt.saltutil.runner('cache.pillar', tgt='b:1', tgt_type='grain') %}b: s3cret{% endif %}
{% if salt.mine.get('c:1', 'test.ping', 'grain') %}c: s3cret{% endif %}`,
  });
  await fleet.ask('web', 'mine.send', 'test.ping');
  for (const name of ['a', 'b', 'c']) {
    await web.call('grains.setval', name, '1');
    await refusedFor(`grain '${name}'`);
    await web.call('grains.delkey', name);
  }
  expect(await own()).toEqual({});
});

test.concurrent('module.run and state.sls_id approve what they set', async (t) => {
  const { fleet, own } = await started(t, {
    'salt/set.sls': 'a: {module.run: [grains.setval: [key: role, val: db]]}',
  });
  await fleet.ask('web', 'state.sls_id', 'a', 'set');
  expect(await own()).toMatchObject({ db: 's3cret' });
});

test.concurrent(
  'state.single approves a mapping, and a faulty call approves nothing',
  async (t) => {
    const { fleet, web, own, refusedFor } = await started(t, {
      'pillar/all.sls':
        "{% if grains.get('site', {}).get('tier') == 'live' %}db: s3cret{% endif %}",
    });
    await web.call('grains.setval', 'site', '{tier: live}');
    await fleet.ask('web', 'state.single', 'grains.present');
    await refusedFor("grain 'site'");
    await web.call('grains.delkey', 'site', 'force=True');
    await fleet.ask('web', 'state.single', 'grains.present', 'site', 'value={tier: live}');
    expect(await own()).toEqual({ db: 's3cret' });
  },
);

test.concurrent('a daemon whose key is accepted again gives its pillar again', async (t) => {
  const { fleet } = await started(t);
  await fleet.key('-y', '-d', 'web');
  const matched = () => fleet.ask('--preview-target', '-I', 'rack:r-0');
  await until('it is matched', async () => Array.isArray(await matched()));
  expect(await matched()).toEqual(['web']);
});

test.concurrent('a reaction approves nothing', async (t) => {
  const { fleet, web } = await started(
    t,
    { 'salt/set.sls': 'a: {local.grains.setval: [tgt: web, arg: [role, {{ data.data.role }}]]}' },
    { reactor: [{ wish: ['salt://set.sls'] }] },
  );
  await web.call('event.send', 'wish', 'role=db');
  await until('it is set', async () => (await fleet.ask('web', 'grains.get', 'role')).web === 'db');
  expect((await web.call('pillar.items')).stdout).toContain(REFUSED);
});

test.concurrent('pillar_trust takes the minion at its word', async (t) => {
  const pillar_trust = { grains: ['ro?e'], environments: 'live' };
  const { web, own, refusedFor } = await started(t, {}, { pillar_trust });
  await web.call('grains.setval', 'role', 'db');
  expect(await own()).toMatchObject({ db: 's3cret' });
  expect(await own('pillarenv=live')).toEqual({ live: 's3cret' });
  await web.call('grains.append', 'roles', 'mail');
  await refusedFor("grain 'roles'");
});

test.concurrent("the grains of the tree's modules count as of the first sync", async (t) => {
  need(t, 'python3');
  const module = (grains) => ({ 'salt/_grains/r.py': `def r():\n    return ${grains}\n` });
  const { fleet, web, own, refusedFor } = await started(t, module("{'role': 'db'}"));
  await web.call('saltutil.sync_grains');
  expect(await own()).toMatchObject({ db: 's3cret' });
  fleet.write(module("{'role': 'db', 'roles': ['mail']}"));
  await web.call('saltutil.sync_grains');
  await refusedFor("grain 'roles'");
});

test.concurrent(
  'an external pillar in Python is guarded, and knows the master by id',
  async (t) => {
    need(t, 'python3');
    const source = `import uuid
def ext_pillar(minion_id, pillar, settings):
    return {
        'ids': [__opts__['id'], __salt__['config.get']('id'), __opts__['grains']['id']],
        'url': 'http://%s/' % __grains__.get('addr', '10.0.0.1'),
        'key': {'gold': 's3cret'}.get(__grains__.get('tier')),
        'once': str(uuid.uuid4()) if __opts__['pillarenv'] == 'live' else None,
    }
`;
    const { web, own, refusedFor } = await started(
      t,
      { 'salt/_pillar/ext.py': source },
      { id: 'boss', ext_pillar: [{ ext: null }], pillar_trust: { environments: 'live' } },
    );
    // Its answer is new each time, and `brine-call` has another pid, but the module reads none.
    expect(await own('pillarenv=live')).toMatchObject({ ids: ['boss', 'boss', 'web'] });
    await web.call('grains.setval', 'addr', '172.16.9.9');
    expect(await own()).toMatchObject({ url: 'http://172.16.9.9/' });
    await web.call('grains.setval', 'tier', 'gold');
    await refusedFor("grain 'tier'");
  },
);

test.concurrent("Python pillar may do sums with the host's size", async (t) => {
  need(t, 'python3');
  const source = `#!py
def run():
    size = __grains__['mem_total']
    sums = {'workers': size * 2, 'heap': '%dMB' % (size // 4), 'share': size / 16}
    return dict(sums, pin=4711) if size == 1 else sums
`;
  const { web, own, refusedFor } = await started(t, {
    'pillar/top.sls': "base: {'*': [sums]}",
    'pillar/sums.sls': source,
  });
  await web.call('grains.setval', 'mem_total', '1000');
  expect(await own()).toEqual({ workers: 2000, heap: '250MB', share: 62.5 });
  await web.call('grains.setval', 'mem_total', '1');
  await refusedFor("grain 'mem_total'");
});

test.concurrent('the next holder of an id starts afresh', async (t) => {
  const { fleet, web } = await started(t);
  await web.stop();
  await fleet.key('-y', '-d', 'web');
  const next = fleet.addMinion('web', { config: { grains: { role: 'db' } } }, 'next');
  await next.start();
  expect(await fleet.ask('web', 'pillar.get', 'db')).toEqual({ web: 's3cret' });
});
