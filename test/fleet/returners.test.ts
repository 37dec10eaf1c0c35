import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Cluster } from '../support/cluster.ts';
import { checkout, Fleet, run, start, until } from '../support/fleet.ts';
import { need } from '../support/needs.ts';
import { POSTGRES_NEEDS, query } from '../support/postgres.ts';
import { linesOf, untilLines, webSink } from '../support/sinks.ts';

const MASK = '**********';

const PYTHON = `
import salt.returners
import salt.utils.json

__virtualname__ = "ledger"

def __virtual__():
    return __virtualname__

def _write(ret, data):
    options = salt.returners.get_returner_options(
        "ledger", ret, {"path": "path"}, __salt__=__salt__, __opts__=__opts__)
    with open(options["path"], "a") as file:
        file.write(salt.utils.json.dumps(data) + "\\n")

def returner(ret):
    _write(ret, [__grains__["id"], ret["return"]])

def event_return(events):
    for event in events:
        _write(None, event["tag"])
`;

const JAVASCRIPT = `
import { appendFileSync } from 'node:fs';
import { defineReturner } from 'brine';
const write = (name, data) => appendFileSync('@ROOT@/' + name, JSON.stringify(data) + '\\n');
export default defineReturner({
  returner: (ret, { id }) => write('js-returns', [id, ret.get('return')]),
  eventReturn(events) {
    if (events.some((event) => event.get('tag') === 'my/bad')) throw new Error('no such events');
    for (const event of events) write('js-events', event.get('tag'));
  },
});`;

describe("a job's returners", () => {
  let fleet: Fleet;
  const at = (name: string) => join(fleet.root, name);
  const gpg = (args: string[], input = '') =>
    String(
      execFileSync('gpg', ['--homedir', at('gpg'), '--batch', ...args], { input, stdio: 'pipe' }),
    );
  const toFile = (name: string) => `{filename: ${at(name)}}`;

  beforeAll(async () => {
    const config = {
      gpg_keydir: '@ROOT@/gpg',
      'rawfile_json.filename': '@ROOT@/on-master',
      reactor: [{ 'my/react': ['salt://react.sls'] }],
    };
    fleet = await Fleet.create({ config });
    mkdirSync(at('gpg'), { mode: 0o700 });
    gpg(['--passphrase', '', '--quick-generate-key', 'brine', 'future-default']);
    const password = gpg(['--armor', '--encrypt', '--recipient', 'brine'], 'hunter2-secret');
    const places = { driver: 'yaml', files: [at('places.yaml')] };
    const pillar = { password, places, rawfile_json: { filename: 'sdb://places/returns' } };
    fleet.write({
      'places.yaml': `returns: ${at('from-pillar')}`,
      'pillar/top.sls': "base: {'*': [site]}",
      'pillar/site.sls': `#!yaml|gpg\n${JSON.stringify(pillar)}`,
      'salt/_returners/book.py': PYTHON,
      'salt/_returners/notes.mjs': JAVASCRIPT,
      'salt/react.sls': `r: {local.test.echo: [tgt: web, arg: [reacted], ret: rawfile_json, ret_kwargs: {filename: '@ROOT@/reacted-{{ data.id }}'}]}`,
      'salt/orch.sls': `test.ping: {salt.function: [tgt: web, batch: 1, ret: rawfile_json, ret_kwargs: ${toFile('step')}]}`,
    });
    await fleet.master.start();
    const settings = { 'audit.rawfile_json.filename': '@ROOT@/audit', 'ledger.path': '@ROOT@/py' };
    await fleet.addMinion('web', { config: settings }).start();
  });
  afterAll(async () => {
    await run(['gpgconf', '--homedir', at('gpg'), '--kill', 'all']);
    await fleet.stop();
  });

  test("run with the minion's settings, and get metadata but no secret", async () => {
    const flags = ['--return', 'rawfile_json', '--metadata', '{ticket: 4411}'];
    expect(await fleet.ask('web', 'pillar.get', 'password', ...flags)).toEqual({
      web: 'hunter2-secret',
    });
    const [line] = await untilLines(at('from-pillar'));
    expect(line).toEqual({
      id: 'web',
      jid: expect.stringMatching(/^\d{20}$/),
      fun: 'pillar.get',
      fun_args: ['password'],
      user: expect.any(String),
      return: MASK,
      retcode: 0,
      success: true,
      metadata: { ticket: 4411 },
    });
    expect(
      (await fleet.runner('jobs.list_jobs', 'search_metadata={ticket: 4411}')).json()[line.jid]
        .Metadata,
    ).toEqual({
      ticket: 4411,
    });
    expect((await fleet.runner('jobs.list_jobs', 'search_metadata={ticket: 1}')).json()).toEqual(
      {},
    );
    await fleet.ask('web', 'test.ping', '--return=rawfile_json', '--return_config=audit');
    expect(await untilLines(at('audit'))).toMatchObject([{ fun: 'test.ping' }]);
    expect(existsSync(at('on-master'))).toBe(false);
  });

  test.each([
    [['--return=sislog'], "there is no returner 'sislog' (did you mean 'syslog'?)"],
    [['--return=../x'], "expected a returner's name"],
    [['--return=syslog', '--return_kwargs={levl: LOG_ERR}'], "did you mean 'level'"],
    [['--return=syslog', '--return_kwargs={level: LOG_BAD}'], 'return_kwargs.level: '],
    [['--metadata=4411'], 'expected a mapping'],
  ])('%j runs nothing', async (flags, message) => {
    const { code, stderr } = await fleet.brine('web', 'file.touch', at('touched'), ...flags);
    expect(stderr).toContain(message);
    expect([code === 0, existsSync(at('touched'))]).toEqual([false, false]);
  });

  test("may be the tree's, in Python or JavaScript", async (t) => {
    need(t, 'python3');
    await fleet.ask('web', 'test.echo', 'hi', '--return=ledger,notes');
    expect(await untilLines(at('py'))).toEqual([['web', 'hi']]);
    expect(await untilLines(at('js-returns'))).toEqual([['web', 'hi']]);
  });

  test('are named by steps, reactions and scheduled jobs', async () => {
    const web = fleet.minion('web');
    const job = ['function=test.ping', 'days=1', 'run_on_start=True', 'return_job=False'];
    const returner = ['returner=rawfile_json', `return_kwargs=${toFile('timed')}`];
    await Promise.all([
      fleet.runner('state.orchestrate', 'orch'),
      web.call('event.send', 'my/react'),
      web.call('schedule.add', 'daily', ...job, ...returner, 'persist=False'),
    ]);
    expect(await untilLines(at('step'))).toMatchObject([{ return: true }]);
    expect(await untilLines(at('reacted-web'))).toMatchObject([{ return: 'reacted' }]);
    expect(await untilLines(at('timed'))).toMatchObject([{ schedule: 'daily', return: true }]);
  });

  test('brine-call sends to syslog, and keeps a return until syslog is there', async (t) => {
    need(t, 'python3', 'logger');
    const settings = `{socket: ${at('log')}, facility: LOG_LOCAL3, level: LOG_ERR}`;
    const call = (text: string) =>
      fleet
        .minion('web')
        .call('--local', '--return=syslog', '--return_kwargs', settings, 'test.echo', text);
    const early = await call('first');
    expect([early.code, early.json()]).toEqual([0, { local: 'first' }]);
    expect(early.stderr).toContain('The return waits on disk');
    const script = `import socket, sys
s = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM); s.bind(sys.argv[1])
for _ in range(2): print(s.recv(65536).decode())`;
    const syslog = start(['python3', '-c', script, at('log')]);
    onTestFinished(() => void syslog.child.kill());
    await until('it listens', () => existsSync(at('log')));
    expect((await call('second')).stderr).toBe('');
    expect((await syslog.done).stdout).toMatch(
      /^<155>.* salt-call: \{.*"first".*\}\n<155>.*"second".*\}\n$/,
    );
  });

  test("a minion's backlog outlasts a crash, and is bounded", async () => {
    const sink = await webSink(503);
    onTestFinished(sink.close);
    const config = { return: 'http', 'returner.http.url': sink.url, returner_backlog_mb: 0.008 };
    const db = await fleet.addMinion('db', { config: { ...config, log_level: 'debug' } }).start();
    for (const text of ['one', 'two', 'three'])
      expect(await fleet.ask('db', 'test.echo', text)).toEqual({ db: text });
    await db.logged('answered HTTP 503');
    await db.logged(/will not get the return of job \d+: its backlog has reached/);
    await db.stop('SIGKILL');
    sink.status = 200;
    await db.start();
    const waiting = () => readdirSync(join(db.root, 'var/lib/brine/minion/returners'));
    await until('all is sent', () => waiting().every((name) => name.endsWith('.lock')));
    expect(sink.taken).toMatchObject([{ return: 'one' }, { return: 'two' }]);
    await db.logged('Requesting http://');
    expect(db.log).not.toContain('secret-path');
  });
});

describe("the master's returners", () => {
  async function masterWith(config: Record<string, unknown>, files: Record<string, string> = {}) {
    const fleet = await Fleet.create({ config: { event_return_whitelist: ['my/*'], ...config } });
    onTestFinished(() => fleet.stop());
    fleet.write(files);
    const fire = async (...tags: string[]) => {
      for (const tag of tags) expect((await fleet.runner('event.send', tag)).code).toBe(0);
    };
    return { fleet, master: fleet.master, fire, at: (name: string) => join(fleet.root, name) };
  }

  test('a sink that hangs or redirects loses nothing, and holds up no other', async () => {
    const sink = await webSink(0);
    onTestFinished(sink.close);
    const { fleet, master, fire, at } = await masterWith({
      event_return: ['http', 'rawfile_json'],
      event_return_blacklist: ['my/noise'],
      'returner.http': { url: sink.url, headers: { Authorization: 'Bearer x' } },
      'rawfile_json.filename': '@ROOT@/events',
    });
    await master.start();
    await fire('my/1', 'my/noise', 'other', 'my/2');
    expect(await untilLines(at('events'), 2)).toMatchObject([{ tag: 'my/1' }, { tag: 'my/2' }]);
    await until('it is asked', () => sink.requests > 0);
    await master.stop('SIGKILL');
    sink.status = 302;
    await master.start();
    await master.logged('answered HTTP 302');
    expect(Object.values((await fleet.runner('returners.backlog')).json())).toMatchObject([
      { items: 2 },
    ]);
    sink.status = 200;
    await master.logged('the returner http works again');
    await until('it has both', () => sink.taken.length >= 2);
    expect([sink.tags().toSorted(), sink.token]).toEqual([['my/1', 'my/2'], 'Bearer x']);
  });

  test("the master's own credentials do not reach a returner", async () => {
    const { fleet, master, at } = await masterWith({
      event_return: 'rawfile_json',
      event_return_whitelist: ['salt/run/*/ret'],
      'rawfile_json.filename': '@ROOT@/events',
      site: { api_token: 'Pear7Tree', colour: 'green' },
    });
    await master.start();
    expect((await fleet.runner('config.get', 'site')).json().api_token).toBe('Pear7Tree');
    const [{ data }] = await untilLines(at('events'));
    expect(data.return).toEqual({ api_token: MASK, colour: 'green' });
  });

  test('a full backlog is logged and announced, and can be discarded', async () => {
    const sink = await webSink(500);
    onTestFinished(sink.close);
    const { fleet, master, fire } = await masterWith({
      event_return: 'http',
      event_return_whitelist: ['my/*', 'salt/returners/*'],
      'returner.http.url': sink.url,
      returner_backlog_mb: 0.001,
    });
    await master.start();
    await fire('my/1', 'my/2');
    await master.logged('the returner http is losing data');
    sink.status = 200;
    await until('it has both', () => sink.taken.length >= 2);
    expect(sink.tags().toSorted()).toEqual(['my/1', 'salt/returners/http/dropped']);
    sink.status = 500;
    const backlogs = async () => Object.keys((await fleet.runner('returners.backlog')).json());
    await until('it is empty', async () => (await backlogs()).length === 0);
    await fire('my/3');
    expect((await fleet.runner('returners.discard', ...(await backlogs()))).json()).toBe(1);
    expect(await backlogs()).toEqual([]);
  });

  test("the tree's get events in batches, and one that is refused is set aside", async (t) => {
    need(t, 'python3');
    const { master, fire, at } = await masterWith(
      { event_return: 'ledger,notes', event_return_queue: 3, ledger: { path: '@ROOT@/py' } },
      { 'salt/_returners/book.py': PYTHON, 'salt/_returners/notes.mjs': JAVASCRIPT },
    );
    await master.start();
    await fire('my/1', 'my/bad');
    expect(linesOf(at('py'))).toEqual([]);
    await fire('my/3');
    expect(await untilLines(at('py'), 3)).toEqual(['my/1', 'my/bad', 'my/3']);
    await master.logged(/notes refuses one item.*salt:\/\/_returners\/notes.mjs:8: no such events/);
    expect(linesOf(at('js-events'))).toEqual(['my/1', 'my/3']);
  });

  test("a queue that does not fill is sent in time, and so is a scheduled runner's result", async () => {
    const job = { function: 'test.arg', args: ['x'], days: 1, run_on_start: true };
    const { master, fire, at } = await masterWith({
      event_return: 'rawfile_json',
      event_return_queue: 100,
      event_return_queue_max_seconds: 0.2,
      schedule: { daily: { ...job, returner: 'rawfile_json', return_config: 'runs' } },
      'runs.rawfile_json.filename': '@ROOT@/runs',
    });
    await master.start();
    await fire('my/1');
    expect(await untilLines(at('master/var/log/salt/events'))).toMatchObject([{ tag: 'my/1' }]);
    expect(await untilLines(at('runs'))).toMatchObject([
      { schedule: 'daily', return: { args: ['x'] } },
    ]);
  });

  test('a wrong name or setting stops the start', async () => {
    const { master } = await masterWith({
      event_return: 'mysql,http,syslog',
      'syslog.level': 'loud',
      syslog: { facilty: 'LOG_MAIL' },
    });
    const { code, stderr } = await run(master.command('brine-master'));
    expect(code).toBe(1);
    expect(stderr).toMatch(/master:\d+: event_return: there is no returner 'mysql'/);
    expect(stderr).toContain('returner.http.url: expected an http');
    expect(stderr).toContain('syslog.level: ');
    expect(stderr).toContain("syslog.facilty is not a setting (did you mean 'facility'?)");
  });

  test("PostgreSQL's tables are filled once, even with what a dead master left", async (t) => {
    need(t, ...POSTGRES_NEEDS);
    const cluster = await Cluster.start({});
    onTestFinished(() => cluster.stop());
    const { fleet, masters, postgres } = cluster;
    await query(postgres.url, 'create database salt');
    const url = postgres.url.replace('/postgres?', '/salt?');
    const login = { host: new URLSearchParams(url.split('?')[1]).get('host'), user: 'brine' };
    for (const [n, master] of masters.entries()) {
      const returners = { event_return: 'pgjsonb', master_job_cache: 'pgjsonb' };
      const whitelist = { event_return_whitelist: ['salt/job/*'] };
      master.configure({ id: `m${n}`, ...returners, ...whitelist, 'returner.pgjsonb': login });
    }
    await Promise.all(masters.map((master) => master.stop().then(() => master.start())));
    await cluster.addMinion('web', 0).start();
    await fleet.ask('web', 'test.echo', String.raw`"it's \0"`, '--metadata={ticket: 1}');
    await masters[0].logged('relation "salt_events" does not exist');
    await masters[0].stop();

    const page = readFileSync(join(checkout, 'docs/returners.md'), 'utf8');
    await query(url, /```sql\n([^`]*)/.exec(page)![1]!);
    const backlog = async () => (await cluster.on(1, 'brine-run', 'returners.backlog')).json();
    await until('all is sent', async () => Object.keys(await backlog()).length === 0);
    const labelled = { data: { metadata: { ticket: 1 } }, master_id: 'm0' };
    expect(await query(url, 'select * from salt_events order by tag')).toMatchObject([
      { tag: expect.stringMatching(/new$/), ...labelled },
      { tag: expect.stringMatching(/ret\/web$/), ...labelled },
    ]);
    expect(await query(url, 'select * from salt_returns join jids using (jid)')).toMatchObject([
      { fun: 'test.echo', id: 'web', success: 'true', return: "it's \ufffd", load: { tgt: 'web' } },
    ]);
  });
});
