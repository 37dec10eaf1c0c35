import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { encode } from '../../packages/common/src/protocol/codec.ts';
import { Cluster } from '../support/cluster.ts';
import { listen, type Ear } from '../support/events.ts';
import { Fleet, program, until } from '../support/fleet.ts';
import { unmet } from '../support/needs.ts';
import { Peer } from '../support/peer.ts';
import { POSTGRES_NEEDS } from '../support/postgres.ts';

const echo = (text: string, tgt = '{{ data.id }}') =>
  `local.test.echo: [tgt: "${tgt}", args: [text: ${text}]]`;
const call = `${program('brine-call').join(' ')} -c @ROOT@/web/etc`;

const FILES = {
  'salt/forms.sls': `
new:
  local.test.arg:
    - tgt: {{ data['id'] }}
    - args:
      - v: {{ data['data']['v'] | json }}
      - tag: {{ tag }}
      - sum: {{ salt['cmd.run']('echo 3') }}
old:
  cmd.test.arg:
    - tgt: [web]
    - tgt_type: list
    - arg: ['1', k=2, {a: b}]
    - kwarg: {z: '3'}
    - order: 1
`,
  'extra/a.sls': `new: {${echo('from a')}}`,
  'extra/broken.sls': '\n{{ data.nothing.here }}',
  'extra/wrong.sls': 'a:\n  locl.test.ping: [tgt: web]',
  'salt/master.sls': `
new: {runner.event.send: [args: [tag: ran/new, data: {host: {{ grains.id | json }}, os: {{ grains.kernel }} }]]}
old: {runner.event.send: [tag: ran/old, data: {n: '5'}]}
here: {caller.file.touch: [args: [@ROOT@/touched]]}
absent: {runner.no.such: []}
nobody: {${echo('x', 'nobody')}}
said: {caller.log.warning: [args: [mind the gap]]}
`,
  'salt/keys.sls': `{% if data.id == 'stranger' %}drop: {wheel.key.delete: [match: stranger]}{% endif %}`,
  'salt/ran.sls': `{% if data.fun == 'runner.test.arg' %}a: {runner.test.arg: [again: 1]}{% endif %}`,
  'salt/ping.sls': 'a: {local.event.send: [tgt: web, arg: [loop/pong]]}',
  'salt/pong.sls': 'a: {runner.event.send: [tag: loop/ping]}',
  'salt/fan.sls': `{% if data.fun == 'test.true' %}a: {local.test.true: [tgt: 'web,db', tgt_type: list]}{% endif %}`,
  'salt/shell.sls': `a: {local.cmd.run: [tgt: web, arg: ["${call} event.send loop/shell"]]}`,
  'salt/hidden.sls': `a: {local.cmd.run: [tgt: web, arg: ["env -i ${call} event.send loop/hidden"]]}`,
  'salt/rolled.sls': 'a: {runner.state.orchestrate: [mods: roll]}',
  'salt/roll.sls': 'event.send: {salt.function: [tgt: web, arg: [loop/rolled], batch: 1]}',
  'salt/burst.sls': `a: {${echo('"burst {{ data.n }}"', 'db')}}`,
  'salt/many.sls':
    '{% for n in range(8) %}\nburst/{{ n }}: {event.send: [preload: {n: {{ n }} }]}\n{% endfor %}',
  'salt/slow.sls':
    'a: {caller.cmd.run: [arg: [\'timeout 60 sh -c "until [ -e @ROOT@/go ]; do sleep 0.1; done; echo slow >> @ROOT@/reacted"\']]}',
  'salt/fatal.sls': "{% do salt['cmd.shell']('kill -KILL $PPID') %}",
  'salt/held.sls': `
{% do salt['cmd.run']('touch @ROOT@/rendering; timeout 60 sh -c "until [ -e @ROOT@/go ]; do sleep 0.1; done"', python_shell=True) %}
a: {local.file.append: [tgt: web, arg: [@ROOT@/reacted, "{{ tag }}"]]}`,
};

const CONFIG = {
  reactor: [
    { 'app/*': ['salt://forms.sls', '@ROOT@/extra/*.sls'] },
    { 'app/deploy': 'salt://missing.sls' },
    ...['master', 'burst', 'held', 'slow', 'fatal'].map((name) => ({
      [`${name}/*`]: `salt://${name}.sls`,
    })),
    ...['ping', 'pong', 'shell', 'hidden', 'rolled'].map((name) => ({
      [`loop/${name}`]: `salt://${name}.sls`,
    })),
    { 'salt/job/*/ret/*': 'salt://fan.sls' },
    { 'salt/run/*/ret': 'salt://ran.sls' },
    { 'salt/auth': 'salt://keys.sls' },
  ],
  reactor_max_repeats: 2,
  reactor_max_echoes: 4,
  reactor_queue_mb: 2,
};

const settled = (fleet: Fleet, ask = () => fleet.runner('reactor.status')) =>
  until('no reaction is left', async () => Object.values((await ask()).json()).every((n) => !n));

function reacted(fleet: Fleet) {
  const path = join(fleet.root, 'reacted');
  return existsSync(path) ? readFileSync(path, 'utf8').split('\n').slice(0, -1) : [];
}

describe('one master', () => {
  let fleet: Fleet;
  let all: Ear;
  const jobs = (fun: string) =>
    all
      .heard(/^salt\/job\/\d+\/new/)
      .filter(({ data }) => data.fun === fun && data.user === 'Reactor');
  const fire = (peer: Peer, tag: string, fields = {}) =>
    peer.ask('event', { token: randomUUID(), tag, fields: encode(fields), jid: null });
  const errors = () =>
    all.heard(/reactor\/error/).map(({ data }) => data.message.replaceAll(fleet.root, ''));

  async function loopThrough(file: string) {
    const isIt = ({ data }: { data: { chain: { file: string }[] } }) =>
      data.chain[0]!.file.endsWith(file);
    const { data } = (await until('the loop is stopped', () =>
      all.heard(/reactor\/loop/).find(isIt),
    ))!;
    await settled(fleet);
    return data.message.replaceAll(fleet.root, '').replaceAll(/\d{20}/g, 'JID');
  }

  beforeAll(async () => {
    fleet = await Fleet.start({ web: {}, db: {} }, FILES, { config: CONFIG });
    all = await listen(fleet.master);
  });
  afterAll(async () => {
    await all.stop();
    await fleet.stop();
  });

  test("a runner that was typed sets off a reaction, and the reaction's own does not", async () => {
    await fleet.runner('test.arg');
    await all.hears(/^salt\/run\/\d+\/ret/, 2);
    await settled(fleet);
    const runs = all.heard(/^salt\/run\/\d+\/ret/).map(({ data }) => data);
    expect(
      runs.filter(({ fun, user }) => fun === 'runner.test.arg' && user === 'Reactor'),
    ).toHaveLength(1);
  });

  test('local reactions in both forms, from several files, of which some are faulty', async () => {
    const v = 'x\nother:\n  local.test.ping:\n    - tgt: "*"';
    await fleet.minion('web').call('event.send', 'app/deploy', JSON.stringify({ v }));
    const returns = (await all.hears(/\/ret\/web/, 3)).map(({ data }) => data);
    expect(returns.toSorted((a, b) => a.jid.localeCompare(b.jid)).map((ret) => ret.return)).toEqual(
      [
        { args: ['1', { a: 'b' }], kwargs: { k: 2, z: '3' } },
        { args: [], kwargs: { v, tag: 'app/deploy', sum: 3 } },
        'from a',
      ],
    );
    expect(errors()).toEqual([
      expect.stringMatching(/^a reaction to app\/deploy failed: \/extra\/broken.sls:2: .*nothing/),
      expect.stringMatching(/\/extra\/wrong.sls:2: 'locl.test.ping' is not a reaction.*'local'/),
      expect.stringMatching(/salt:\/\/missing.sls: there is no such reactor file/),
    ]);
    await fleet.master.logged('extra/broken.sls:2');
  });

  test('runner and caller reactions run on the master, and their failures are told', async () => {
    await fleet.runner('event.send', 'master/go');
    await all.hears(/^ran\//, 2);
    await settled(fleet);
    expect(all.heard(/ran\/old/)[0].data.n).toBe('5');
    expect(all.heard(/ran\/new/)[0].data).toMatchObject({
      host: expect.stringMatching(/_master$/),
      os: 'Linux',
    });
    expect(existsSync(join(fleet.root, 'touched'))).toBe(true);
    await fleet.master.logged(/\(\d{20}\): mind the gap/);
    expect(errors().slice(3).toSorted()).toEqual([
      expect.stringMatching(/master.sls:5: runner.no.such: run \d+ failed: .*not available/),
      expect.stringContaining('master.sls:6: local.test.echo: no minions match nobody'),
    ]);
  });

  test('an event whose render kills its worker is told of, and leaves the queue', async () => {
    await fleet.runner('event.send', 'fatal/go');
    const told = await until('it is told', () => errors().find((text) => text.includes('fatal')));
    expect(told).toMatch(/^a reaction to fatal\/go failed: salt:\/\/fatal.sls: .*SIGKILL/);
    await settled(fleet);
  });

  test('a wheel reaction changes a key', async () => {
    await (await Peer.connect(fleet, 'stranger')).stop();
    expect((await all.hears(/^salt\/key/))[0].data).toMatchObject({
      id: 'stranger',
      act: 'delete',
    });
  });

  test('a loop through a job and a runner is stopped and named', async () => {
    await fleet.runner('event.send', 'loop/ping');
    expect(await loopThrough('ping.sls')).toBe(
      [
        'a loop of reactions was stopped (reactor_max_repeats)',
        'loop/ping -> /salt/ping.sls:1 (local.event.send)',
        'loop/pong -> /salt/pong.sls:1 (runner.event.send)',
        'loop/ping -> /salt/ping.sls:1 (local.event.send)',
      ].join('\n  '),
    );
    expect(jobs('event.send')).toHaveLength(3);
  });

  test('a loop that fans out does no more than a straight one', async () => {
    await fleet.ask('web', 'test.true');
    expect(await loopThrough('fan.sls')).toMatch(/salt\/job\/JID\/ret\/\w+ -> \/salt\/fan.sls:1/);
    expect(jobs('test.true')).toHaveLength(3);
  });

  test('a loop is followed through a shell, and one that leaves no trace is stopped too', async () => {
    await Promise.all(
      ['shell', 'hidden'].map((name) => fleet.runner('event.send', `loop/${name}`)),
    );
    expect(await loopThrough('shell.sls')).toContain('reactor_max_repeats');
    expect(await loopThrough('hidden.sls')).toContain('reactor_max_echoes');
    expect([all.heard(/loop\/shell/).length, all.heard(/loop\/hidden/).length]).toEqual([4, 6]);
  });

  test('a loop is followed through a rollout', async () => {
    await fleet.runner('event.send', 'loop/rolled');
    expect(await loopThrough('rolled.sls')).toContain('reactor_max_repeats');
    expect(all.heard(/loop\/rolled/)).toHaveLength(4);
  });

  test('a burst is no loop', async () => {
    const peer = await (await Peer.connect(fleet, 'ci')).logIn('ci');
    const before = jobs('test.echo').length;
    await Promise.all(Array.from({ length: 20 }, (_, n) => fire(peer, 'burst/x', { n })));
    await until('all are published', () => jobs('test.echo').length === before + 20);
    expect(
      new Set(
        jobs('test.echo')
          .slice(before)
          .map(({ data }) => data.arg[0].text),
      ).size,
    ).toBe(20);
    await peer.stop();
  });

  test('nor are the events of one call, though their reactions come back to it', async () => {
    const before = jobs('test.echo').length;
    await fleet.minion('db').call('state.apply', 'many');
    await settled(fleet);
    expect(jobs('test.echo')).toHaveLength(before + 8);
  });

  test("a minion's flood is bounded and told, and what was queued survives the master's death", async () => {
    await fleet.runner('event.send', 'slow/x');
    await until('the runner runs', () =>
      all.heard(/run\/\d+\/new/).some(({ data }) => JSON.stringify(data).includes('slow >>')),
    );
    const peer = await (await Peer.connect(fleet, 'noisy')).logIn('noisy');
    for (const n of [1, 2, 3]) await fire(peer, `held/${n}`, { data: 'x'.repeat(200_000) });
    await fleet.master.logged('the queue is full (reactor_queue_mb), so held/3 gets no reaction');
    await fleet.runner('event.send', 'held/other');
    await Promise.all([peer.stop(), fleet.master.stop('SIGKILL')]);
    fleet.write({ reacted: '', go: '' });
    await fleet.master.start();
    await until('all have reacted', () => reacted(fleet).length >= 4);
    await settled(fleet);
    expect(reacted(fleet).toSorted()).toEqual(['held/1', 'held/2', 'held/other', 'slow']);
  });
});

const lacking = unmet(...POSTGRES_NEEDS);

describe.skipIf(lacking)(`two masters ${lacking ?? ''}`, () => {
  let cluster: Cluster;
  let second: Ear;

  beforeAll(async () => {
    const config = { ...CONFIG, presence_events: true, loop_interval: 0.5 };
    cluster = await Cluster.start({}, FILES, config);
    second = await listen(cluster.masters[1]);
    await Promise.all([cluster.addMinion('web', 0).start(), cluster.addMinion('db', 1).start()]);
  });
  afterAll(async () => {
    await second.stop();
    await cluster.stop();
  });

  test('a listener hears both, and presence is announced once', async () => {
    await until('both are present', () =>
      second.heard(/presence\/present/).some(({ data }) => data.present.join() === 'db,web'),
    );
    const added = second.heard(/presence\/change/).flatMap(({ data }) => data.new);
    expect(added.toSorted()).toEqual(['db', 'web']);
    expect(await second.hears(/^minion_start/, 2)).toHaveLength(2);
  });

  test('a reaction is published once, whichever master has the event', async () => {
    await cluster.fleet.minion('web').call('event.send', 'burst/x', 'preload={n: 1}');
    await cluster.fleet.minion('db').call('event.send', 'burst/x', 'preload={n: 2}');
    await second.hears(/ret\/db/, 2);
    await settled(cluster.fleet);
    const returns = second.heard(/ret\/db/).map(({ data }) => data.return);
    expect(returns.toSorted()).toEqual(['burst 1', 'burst 2']);
  });

  test('the reaction of a master that is killed is taken over, and listeners are warned', async () => {
    const { fleet, masters } = cluster;
    await fleet.minion('web').call('event.send', 'held/1');
    await until('it is being rendered', () => existsSync(join(fleet.root, 'rendering')));
    await masters[0].stop('SIGKILL');
    fleet.write({ go: '', reacted: '' });
    await second.hears(/ret\/web/);
    await settled(fleet, () => cluster.on(1, 'brine-run', 'reactor.status'));
    expect(reacted(fleet)).toEqual(['held/1']);
    expect(second.heard(/job\/\d+\/new/).filter(({ data }) => data.tgt === 'web')).toHaveLength(1);
    // The relay finds the death by a poll of its own, which may come after the reactor's.
    await second.warnsOfGap();
    expect(second.seen.stderr).toContain('another master has stopped: events may have been missed');
  });
});
