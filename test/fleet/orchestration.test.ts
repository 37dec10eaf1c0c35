import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Cluster } from '../support/cluster.ts';
import { listen } from '../support/events.ts';
import { Fleet, run, start, until } from '../support/fleet.ts';
import { heldCommand, stoppedAfter, withStore } from '../support/jobs.ts';
import { need } from '../support/needs.ts';
import { POSTGRES_NEEDS } from '../support/postgres.ts';

const TREE = {
  'pillar/top.sls': "base: {'*': [who]}",
  'pillar/who.sls': 'who: {{ grains.id }}',
  'salt/top.sls': "base: {'*': [ok]}",
  'salt/other.sls': "base: {'*': [mark]}",
  'salt/ok.sls': 'ok: test.succeed_without_changes',
  'salt/mark.sls': `@ROOT@/{{ grains.id }}.mark:
  file.managed: [contents: "{{ pillar.get('text', 'plain') }}"]`,
  'salt/bad.sls': "bad: test.{{ 'fail' if grains.id == 'web1' else 'succeed' }}_without_changes",
  'salt/inner.sls': 'inner: {salt.state: [tgt: web1, sls: {{ pillar.sls }}]}',
};

type Step = ReturnType<typeof JSON.parse>;

const byId = (value: { data: { boss: Record<string, Step> } }) =>
  Object.fromEntries(Object.values(value.data.boss).map((state) => [state.__id__, state]));

const verdicts = (steps: Record<string, Step>) =>
  Object.fromEntries(Object.entries(steps).map(([id, step]) => [id, [step.result, step.comment]]));

describe('with one master', () => {
  let fleet: Fleet;
  const at = (name: string) => join(fleet.root, name);

  function begin(sls: string, ...args: string[]) {
    fleet.write({ 'salt/run.sls': sls });
    return start(fleet.master.command('brine-run', '--out=json', 'state.orch', 'run', ...args));
  }

  async function outcome({ done }: ReturnType<typeof start>) {
    const ran = await done;
    return { code: ran.code, value: ran.json(), steps: byId(ran.json()) };
  }

  const orchestrate = (sls: string, ...args: string[]) => outcome(begin(sls, ...args));
  const lastRun = async () =>
    Object.keys((await fleet.runner('jobs.list_jobs', 'search_function=runner.*')).json()).at(-1)!;

  beforeAll(async () => {
    const config = { id: 'boss', gather_job_timeout: 3 };
    fleet = await Fleet.start({ web1: {}, web2: {}, gone: {} }, TREE, { config });
    await fleet.minion('gone').stop();
  });
  afterAll(() => fleet.stop());

  const DEPLOY = `
local: {file.managed: [name: @ROOT@/boss.mark, contents: "{{ pillar.who }} {{ opts.__role }}"]}
web:
  salt.state:
    - {tgt: 'web*'}
    - {sls: [ok, mark]}
    - {pillar: {text: {{ pillar.text }}}}
    - {test: False}
    - {require: [file: local]}
touch: {salt.function: [name: cmd.run, tgt: web1, arg: [touch touched, cwd=@ROOT@], onchanges: [salt: web]]}
copy: {salt.runner: [name: salt.cmd, arg: [file.copy, @ROOT@/boss.mark, @ROOT@/copied]]}
guarded: {salt.function: [name: test.false, tgt: web1, onlyif: 'false']}
`;

  test('a dry run changes nothing anywhere, even for a step with test: False', async () => {
    const sls = `${DEPLOY}
key: {salt.wheel: [name: key.delete, match: gone]}
lacking: {salt.runner: [name: cloud.map_run]}
wait: {salt.wait_for_event: [name: never, id_list: [web1]]}`;
    const { code, steps } = await orchestrate(sls, 'test=True', 'pillar={text: new}');
    expect(code).toBe(1);
    expect(verdicts(steps)).toMatchObject({
      lacking: [false, expect.stringContaining("'cloud.map_run' is not available.")],
      web: [null, 'States ran successfully. Updating web1, web2.'],
      touch: [null, 'Function cmd.run would be executed on target web1'],
      copy: [null, "Runner function 'salt.cmd' would be executed."],
      key: [null, "Wheel function 'key.delete' would be executed."],
      wait: [null, "Orchestration would wait for event 'never'"],
    });
    const made = ['boss.mark', 'web1.mark', 'touched', 'copied'].filter((f) => existsSync(at(f)));
    expect(made).toEqual([]);
  });

  test('steps run on the master and on minions, are announced, and can be looked up', async () => {
    const events = await listen(fleet.master, 'salt/run/*', 'count=7');
    const { code, value, steps } = await orchestrate(DEPLOY, 'pillar={text: new}');
    expect([code, value.outputter, value.retcode]).toEqual([0, 'highstate', 0]);
    expect(verdicts(steps)).toMatchObject({
      web: [true, 'States ran successfully. Updating web1, web2.'],
      touch: [true, 'Function ran successfully. Function cmd.run ran on web1.'],
      copy: [true, "Runner function 'salt.cmd' executed."],
      guarded: [true, 'onlyif condition is false'],
    });
    expect(Object.keys(steps.web.changes.ret)).toEqual(['web1', 'web2']);
    expect(['copied', 'web2.mark', 'touched'].map((f) => readFileSync(at(f), 'utf8'))).toEqual([
      'boss master\n',
      'new\n',
      '',
    ]);

    const heard = (await events.done).stdout.trim().split('\n');
    const [tags, data] = [0, 1].map((n) => heard.map((line) => line.split('\t')[n]!));
    const { jid, ...announced } = JSON.parse(data![0]!);
    expect(announced).toMatchObject({
      fun: 'runner.state.orch',
      fun_args: ['run', { pillar: { text: 'new' } }],
    });
    const inner = steps.copy.__jid__;
    const expected = ['new', 'args', 'args', 'args'].map((kind) => `${jid}/${kind}`);
    expected.push(`${inner}/new`, `${inner}/ret`, `${jid}/ret`);
    expect(tags).toEqual(expected.map((tag) => `salt/run/${tag}`));
    expect(JSON.parse(data![1]!)).toMatchObject({ type: 'state', tgt: 'web*', name: 'web' });
    expect(JSON.parse(data![6]!)).toMatchObject({ return: value, success: true });

    expect((await fleet.runner('jobs.lookup_jid', jid)).json()).toMatchObject({
      boss: { fun: 'runner.state.orch', jid, return: value, success: true },
    });
    const shown = await run(fleet.master.command('brine-run', 'jobs.lookup_jid', jid));
    expect(shown.stdout).toMatch(/^boss:\n[^]*\n {14}Summary for web2\n[^]*\nSummary for boss\n/);
  });

  test('a very large value is left out of its event', async () => {
    const events = await listen(fleet.master, 'salt/run/*/ret', 'count=1');
    const ran = await fleet.runner('salt.cmd', 'cmd.run', 'seq 1500000');
    expect(ran.json()).toMatch(/\n1500000$/);
    expect((await events.done).stdout).toContain('"return": "The value is left out');
  });

  test('a step fails unless its minions all did well, or it excuses them', async () => {
    const { code, steps } = await orchestrate(`
highstate: {salt.state: [tgt: 'G@id:web1', tgt_type: compound, highstate: True, subset: 1]}
top: {salt.state: [tgt: web1, top: other.sls, test: True]}
nothing: {salt.state: [tgt: web1]}
failed: {salt.state: [tgt: 'web*', sls: bad]}
after: {salt.function: [name: test.ping, tgt: web1, require: [salt: failed]]}
named: {salt.state: [tgt: 'web*', sls: bad, fail_minions: web1]}
allowed: {salt.state: [tgt: 'web*', sls: bad, allow_fail: 1]}
broken: {salt.state: [tgt: web1, sls: nope]}
unmatched: {salt.state: [tgt: none, sls: ok]}
silent: {salt.state: [tgt: [web1, gone, typo], tgt_type: list, sls: ok, parallel: True]}
unexpected: {salt.state: [tgt: '*', sls: ok, expect_minions: False, concurrent: True]}
batches: {salt.function: [name: test.ping, tgt: 'web*', batch: 50%]}
halted: {salt.state: [tgt: 'web*', sls: bad, batch: 1, allow_fail: 5, queue: True, failhard: True]}
unreached: test.nop
`);
    expect(code).toBe(1);
    expect(verdicts(steps)).toEqual({
      highstate: [true, 'States ran successfully. No changes made to web1.'],
      top: [null, 'States ran successfully. Updating web1.'],
      nothing: [false, 'No highstate or sls specified, no execution made'],
      failed: [false, 'Run failed on minions: web1'],
      after: [false, 'One or more requisite failed: run.failed'],
      named: [true, 'States ran successfully. Updating web1. No changes made to web2.'],
      allowed: [true, 'States ran successfully. Updating web1. No changes made to web2.'],
      broken: [
        false,
        "Run failed on minions: web1\nweb1: No matching sls found for 'nope' in env 'base'",
      ],
      unmatched: [false, 'No minions returned'],
      silent: [
        false,
        'Run failed on minions: gone, typo\ngone, typo: did not return a state result',
      ],
      unexpected: [true, 'States ran successfully. No changes made to web1, web2.'],
      batches: [true, 'Function ran successfully. Function test.ping ran on web1, web2.'],
      halted: [false, 'Run failed on minions: web1, web2\nweb2: did not return a state result'],
    });
    expect(steps.silent.changes.ret).toEqual({ gone: false, typo: false });
    expect(steps.unexpected.warnings).toEqual(['gone: Minion did not return. [Not connected]']);
    expect(steps.halted.changes.ret.web2).toBe(false);
  });

  test('functions, runners and wheel functions are judged by what they give', async () => {
    fleet.write({ 'salt/loop.sls': 'again: {salt.runner: [name: state.orch, mods: loop]}' });
    const { steps } = await orchestrate(`
typed: {salt.function: [name: test.arg, tgt: web1, arg: ['1', n=2], kwarg: {text: '3'}]}
untrue: {salt.function: [name: test.false, tgt: web1]}
judged: {salt.function: [name: test.echo, tgt: web1, arg: [''], fail_function: test.echo]}
excused: {salt.function: [name: no.such, tgt: web1, fail_minions: [web1]]}
silent: {salt.function: [name: test.ping, tgt: gone]}
unmatched: {salt.function: [name: test.ping, tgt: none, expect_minions: False]}
ssh: {salt.function: [name: test.ping, tgt: web1, ssh: True]}
arguments: {salt.runner: [name: test.arg, arg: [1], kwarg: {a: 2}, b: 3]}
unknown: {salt.runner: [name: no.such]}
nested: {salt.runner: [name: state.orchestrate, mods: inner, pillar: {sls: bad}]}
endless: {salt.runner: [name: state.orch, mods: loop]}
execute: {salt.runner: [name: salt.execute, arg: [web2, test.echo, [hi]]]}
sync: {salt.runner: [name: saltutil.sync_all]}
absent: {salt.runner: [name: manage.not_present]}
versions: {salt.runner: [name: manage.versions]}
both:
  salt.parallel_runners:
    - runners: {good: [name: test.sleep, kwarg: {s_time: 0}], no.such: }
reject: {salt.wheel: [name: key.reject, match: gone, include_accepted: True]}
accept: {salt.wheel: [name: key.accept, match: 'g*', include_rejected: True]}
keys: {salt.wheel: [name: key.list, match: acc]}
`);
    const failed = Object.keys(steps).filter((id) => steps[id].result !== true);
    expect(failed.join(' ')).toBe('untrue judged silent unmatched ssh unknown nested endless both');
    expect(steps.typed.changes.ret.web1).toEqual({ args: ['1'], kwargs: { n: 2, text: '3' } });
    expect(steps.ssh.comment).toContain('ssh: Brine does not support this argument');
    expect(JSON.stringify(steps.endless)).toContain('runners are nested over 16 deep');
    expect(steps.both.comment).toBe('Runner no.such failed.');
    const given = Object.entries(steps).map(([id, step]) => [id, step.changes.return]);
    const { Master } = steps.versions.changes.return;
    expect(Object.fromEntries(given)).toMatchObject({
      arguments: { args: [1], kwargs: { a: 2, b: 3 } },
      execute: { web2: 'hi' },
      sync: { modules: [] },
      absent: ['gone'],
      versions: { 'Up to date': { web1: Master, web2: Master }, 'Minion offline': { gone: false } },
      reject: { minions_rejected: ['gone'] },
      accept: { minions: ['gone'] },
      keys: { minions: ['gone', 'web1', 'web2'] },
    });
  });

  test('a wait counts the events since the last step began, each once', async () => {
    const wait = (ids: string, seconds = 0.2) =>
      `{salt.wait_for_event: [name: salt/job/*/ret/*, id_list: [${ids}], timeout: ${seconds}]}`;
    const { steps } = await orchestrate(`
old: {salt.function: [name: test.ping, tgt: web1]}
pause: {salt.runner: [name: test.sleep, s_time: 0.3]}
last: {salt.function: [name: test.ping, tgt: web2]}
stale: ${wait('web1, web2')}
early: ${wait('web2', 30)}
used: ${wait('web2')}
later: {salt.wait_for_event: [name: salt/run/*/ret, event_id: fun, id_list: [runner.test.sleep], parallel: True]}
cause: {salt.runner: [name: test.sleep, s_time: 0.1]}
`);
    expect(steps.stale).toMatchObject({
      result: false,
      comment: 'Timeout value reached.',
      warnings: ['No event came for web1'],
    });
    expect(steps.early).toMatchObject({ result: true, changes: { minions_seen: ['web2'] } });
    expect([steps.used.result, steps.later.result]).toEqual([false, true]);
  });

  test('a template can call runners and functions', async () => {
    const { steps } = await orchestrate(`
{% for id in salt['saltutil.runner']('manage.up', tgt='web*') %}
{{ id }}: {salt.function: [name: test.echo, tgt: {{ id }}, arg: [{{ salt['test.echo'](grains.id) }}]]}
{% endfor %}`);
    expect(Object.values(steps).map(({ changes }) => changes.ret)).toEqual([
      { web1: 'boss' },
      { web2: 'boss' },
    ]);
  });

  test('a file is shown, checked or refused as what it is', async () => {
    const shown = await fleet.runner('state.orchestrate_show_sls', 'inner', 'pillar={sls: ok}');
    expect(shown.json().boss.inner.salt).toContainEqual({ sls: 'ok' });
    const missing = await fleet.runner('state.orchestrate', 'nope');
    expect([missing.code, missing.json().data]).toEqual([
      1,
      { boss: ["No matching sls found for 'nope' in env 'base'"] },
    ]);
    fleet.write({ 'salt/step.sls': 'a: {salt.state: [tgt: web1, sls: ok]}' });
    const checked = await fleet.runner('state.check', 'web1', 'step');
    expect(checked.json()).toMatchObject({
      errors: [],
      unchecked: [{ message: expect.stringContaining('salt.state is a step of orchestration') }],
    });
    const onMinion = await fleet.brine('web1', 'state.apply', 'step');
    expect([onMinion.code, onMinion.stdout]).toEqual([
      1,
      expect.stringContaining('only the master'),
    ]);
  });

  /** Starts a run, and waits until its second step is under way. */
  async function beginHeld(name: string) {
    const held = heldCommand(fleet, name);
    const running = begin(`
first: test.nop
slow: {salt.function: [name: cmd.run, tgt: web1, arg: ['${held.text}']]}
next: {salt.function: [name: test.ping, tgt: web1]}`);
    await held.started();
    return { held, running };
  }

  test('Ctrl-C ends a run, which keeps what it had done', async () => {
    const { held, running } = await beginHeld('interrupted');
    const jid = await lastRun();
    expect((await fleet.runner('jobs.status', jid)).json()).toEqual({ boss: 'running' });
    running.child.kill('SIGINT');
    const { code, steps } = await outcome(running);
    held.release();
    expect(code).toBe(1);
    expect(Object.values(steps).map(({ result }) => result)).toEqual([true, false, false]);
    expect(steps.next.comment).toBe('State was not run because the job was interrupted');
    expect((await fleet.runner('jobs.exit_success', jid)).json()).toEqual({ boss: false });
  });

  test('Ctrl-C ends a wait for an event', async () => {
    const running = begin(`
begun: {file.touch: [name: @ROOT@/waiting]}
wait: {salt.wait_for_event: [name: never, id_list: [web1], timeout: 600, parallel: True, order: 1]}`);
    await until('it waits', () => existsSync(at('waiting')));
    running.child.kill('SIGINT');
    const { code, steps } = await outcome(running);
    expect([code, steps.wait.result, steps.wait.comment]).toEqual([
      1,
      false,
      expect.stringMatching(/interrupted/i),
    ]);
  });

  test('a run that was killed is not said to be running for ever', async () => {
    const { held, running } = await beginHeld('killed');
    running.child.kill('SIGKILL');
    await running.done;
    held.release();
    const jid = await lastRun();
    await withStore(fleet, (db) =>
      db.updateTable('jobs').set({ deadline: Date.now() }).where('jid', '=', jid).execute(),
    );
    expect((await fleet.runner('jobs.status', jid)).json()).toEqual({ boss: 'interrupted' });
  });

  test('a lost master fails the step that waits, and those after it', async () => {
    const { held, running } = await beginHeld('lost');
    await fleet.master.stop('SIGKILL');
    const { code, steps } = await outcome(running);
    held.release();
    expect([code, steps.slow.result, steps.next.result]).toEqual([1, false, false]);
    expect(steps.slow.comment).toMatch(/^The master is not responding[^]*The job goes on/);
  });
});

test("a run outlives the death of its minion's master, and is looked up on either", async (t) => {
  need(t, ...POSTGRES_NEEDS);
  const config = { id: 'boss', gather_job_timeout: 30 };
  const cluster = await stoppedAfter(t, Cluster.start({ web: 1 }, {}, config));
  const held = heldCommand(cluster.fleet, 'released');
  cluster.fleet.write({
    'salt/run.sls': `
slow: {salt.function: [name: cmd.run, tgt: web, arg: ['${held.text}']]}
back: {salt.wait_for_event: [name: salt/job/*/ret/*, id_list: [web], timeout: 30]}`,
  });
  const running = cluster.on(0, 'brine-run', 'state.orch', 'run');
  await held.started();
  await cluster.masters[1].stop('SIGKILL');
  held.release();
  const ran = await running;
  const steps = byId(ran.json());
  expect([ran.code, steps.slow.changes.ret, steps.back.result]).toEqual([
    0,
    { web: 'released' },
    true,
  ]);
  const listed = await cluster.on(1, 'brine-run', 'jobs.list_jobs', 'search_function=runner.*');
  const kept = await cluster.on(1, 'brine-run', 'jobs.lookup_jid', ...Object.keys(listed.json()));
  expect(kept.json().boss.return).toEqual(ran.json());
});
