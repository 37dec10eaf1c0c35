import { afterAll, beforeAll, expect, test } from 'vitest';
import { Fleet, until } from '../support/fleet.ts';
import { enrol, newKeys } from '../support/peer.ts';

let fleet: Fleet;
const asked = async (...words: string[]) => (await fleet.runner(...words)).json();
const wheel = async (fun: string, match?: string) => {
  const step = { name: `key.${fun}`, ...(match && { match }) };
  const high = JSON.stringify({
    step: { salt: ['wheel', ...Object.entries(step).map(([k, v]) => ({ [k]: v }))] },
  });
  const { boss } = await asked('state.orchestrate_high', high);
  return Object.values(boss)[0].changes.return;
};

beforeAll(async () => {
  fleet = await Fleet.start(
    { web: {} },
    {
      'rules.yaml': "- 'app/*': [salt://app.sls]",
    },
    { config: { id: 'boss', reactor: '@ROOT@/rules.yaml' } },
  );
});
afterAll(() => fleet.stop());

test('the reactor may be listed in a file of its own', async () => {
  expect(await asked('reactor.list')).toEqual([{ 'app/*': ['salt://app.sls'] }]);
});

test('the master syncs one kind of its own modules', async () => {
  fleet.write({ 'salt/_states/site.py': 'def fine(name):\n    pass\n' });
  expect(await asked('saltutil.sync_states')).toEqual(['states.site']);
  expect(await asked('saltutil.sync_states')).toEqual([]);
});

test('an orchestration given as data lists keys and their fingerprints', async () => {
  expect(await wheel('list_all')).toEqual({
    minions: ['web'],
    minions_pre: [],
    minions_rejected: [],
    minions_denied: [],
  });
  expect(await wheel('name_match', 'w*')).toEqual({ minions: ['web'] });
  expect(await wheel('finger', 'web')).toEqual((await fleet.key('--out=json', '-f', 'web')).json());
});

test('jobs are listed by time', async () => {
  await fleet.ask('web', 'test.echo', 'timed');
  const since = (time) =>
    fleet.runner('jobs.list_jobs', 'search_function=test.echo', `start_time=${time}`);
  expect(Object.keys((await since('2020-01-01 12:00')).json())).toHaveLength(1);
  expect((await since('2999-01-01 12:00')).json()).toEqual({});
  expect((await since('soon')).stderr).toContain('expected a time');
});

test('a job may set a variable for all later jobs', async () => {
  await fleet.ask('web', 'environ.setenv', '{SITE: north}', 'update_minion=True');
  expect(await fleet.ask('web', 'cmd.run', 'echo $SITE')).toEqual({ web: 'north' });
});

test('a schedule is read again from its files', async () => {
  const schedule = { late: { function: 'test.ping', days: 1 } };
  fleet.write({ 'web/etc/minion.d/_schedule.conf': JSON.stringify({ schedule }) });
  await fleet.ask('web', 'schedule.reload');
  expect((await fleet.ask('web', 'schedule.list', 'return_yaml=False')).web).toMatchObject(
    schedule,
  );
});

test('manage.down can delete the keys of minions that do not answer', async () => {
  await enrol(fleet, 'gone', newKeys());
  await until('its key is accepted', async () => (await asked('manage.not_present')).length > 0);
  expect(await asked('manage.present', 'subset=web,gone')).toEqual(['web']);
  expect(await asked('manage.down', 'removekeys=True', 'timeout=2')).toEqual(['gone']);
  expect((await fleet.key('--out=json', '-L')).json().minions).toEqual(['web']);
});

test('a function that salt.cmd calls has no pillar unless it is asked for', async () => {
  expect((await fleet.runner('salt.cmd', 'pillar.items')).json()).toEqual({});
});
