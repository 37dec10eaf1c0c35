import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Fleet, run, start, until } from '../support/fleet.ts';
import { need } from '../support/needs.ts';

let fleet: Fleet;

beforeAll(async () => {
  fleet = await Fleet.start(
    {
      web1: { config: { grains: { role: 'web', tags: ['blue'] } } },
      web2: { config: { grains: { role: 'web', id: 'db1' } } },
      db1: { config: { grains: { role: 'db' } } },
      gone: { config: { grains: { role: 'none' } } },
    },
    {
      'pillar/top.sls': "base: {'*': [me]}",
      'pillar/me.sls': "app: {owner: {{ grains.id }}, opts: {{ opts['id'] }}, ratio: 2.0}",
      'salt/bad.sls': 'broken: test.fail_without_changes',
    },
    { config: { nodegroups: { front: 'G@role:web', all: 'N@front or db1' } } },
  );
  await fleet.minion('gone').stop('SIGKILL');
});
afterAll(() => fleet.stop());

const jidIn = (text: string) => /\d{20}/.exec(text)![0];
/** A command that says it has begun, and then waits to be let go. */
function held(name: string) {
  const path = join(fleet.root, name);
  return {
    command: `touch ${path}.on; for i in $(seq 600); do [ -e ${path} ] && break; sleep 0.1; done; echo ${name}`,
    begun: () => until('the command runs', () => existsSync(`${path}.on`)),
    release: () => fleet.write({ [name]: '' }),
  };
}

describe.concurrent('targets', () => {
  test.for([
    [['web*'], ['web1', 'web2']],
    [
      ['-L', 'db1,web2'],
      ['db1', 'web2'],
    ],
    [
      ['-E', 'w.b1|db'],
      ['db1', 'web1'],
    ],
    [['-G', 'tags:BLUE'], ['web1']],
    [['-G', 'id:db1'], ['db1']],
    [['-P', 'role:d.'], ['db1']],
    [
      ['-I', 'app:owner:web*'],
      ['web1', 'web2'],
    ],
    [['-J', 'app|owner|.*2', '--delimiter', '|'], ['web2']],
    [
      ['-S', '127.0.0.0/8'],
      ['db1', 'gone', 'web1', 'web2'],
    ],
    [
      ['-N', 'all'],
      ['db1', 'web1', 'web2'],
    ],
    [['-C', 'G@role:web and not L@web2'], ['web1']],
  ])('%j', async ([target, ids]) => {
    expect((await fleet.brine('--preview-target', '--out=json', ...target!)).json()).toEqual(ids);
  });

  test('a preview lists ids', async () => {
    expect((await fleet.brine('--preview-target', 'web*')).stdout).toBe('- web1\n- web2\n');
  });

  test('a subset prefers minions that are connected', async () => {
    expect(await fleet.ask('--subset', '3', '*', 'test.ping')).toEqual({
      db1: true,
      web1: true,
      web2: true,
    });
  });

  test('no match is exit 2, and leaves only JSON on stdout', async () => {
    const { code, stdout, stderr } = await fleet.brine('--out=json', 'nobody', 'test.ping');
    expect([code, stdout]).toEqual([2, '{}\n']);
    expect(stderr).toContain('No minions matched the target.');
  });

  test('a malformed target says what is wrong', async () => {
    const { code, stderr } = await fleet.brine('-N', 'frnot', 'test.ping');
    expect(code).toBe(2);
    expect(stderr).toContain("there is no nodegroup 'frnot' (did you mean 'front'?)");
  });
});

describe.concurrent('output', () => {
  test.for([
    ['nested', 'web1:\n    ----------\n    a:\n        - 1.0\n        - True\n    b:\n        x\n'],
    [
      'json',
      '{\n    "web1": {\n        "b": "x",\n        "a": [\n            1.0,\n            true\n        ]\n    }\n}\n',
    ],
    ['yaml', 'web1:\n  a:\n  - 1.0\n  - true\n  b: x\n'],
    ['txt', "web1: {'b': 'x', 'a': [1.0, True]}\n"],
    ['raw', "{'web1': {'b': 'x', 'a': [1.0, True]}}\n"],
    ['quiet', ''],
  ])('%s', async ([format, text]) => {
    const { code, stdout } = await fleet.brine(
      'web1',
      'test.echo',
      '{b: x, a: [1.0, yes]}',
      `--out=${format}`,
    );
    expect([code, stdout]).toEqual([0, text]);
  });

  test('each minion gets its own pillar, whatever id it claims', async () => {
    const { stdout } = await fleet.brine(
      '-s',
      '--out=json',
      '--out-indent=-1',
      'web*',
      'pillar.get',
      'app',
    );
    const app = (id: string) => `"${id}": {"owner": "${id}", "opts": "${id}", "ratio": 2.0}`;
    expect(stdout).toBe(`{${app('web1')}, ${app('web2')}}\n`);
  });

  test('the jid and the summary stay off a JSON stdout', async () => {
    const ran = await fleet.brine(
      '-v',
      '--summary',
      '--out=json',
      '-s',
      '-L',
      'web1,gone',
      'test.ping',
    );
    expect(ran.json()).toEqual({ web1: true, gone: 'Minion did not return. [Not connected]' });
    expect(ran.stderr).toMatch(/^Executing job with jid \d{20}\n/);
    expect(ran.stderr).toContain(
      'targeted: 2\n# of minions returned: 1\n# of minions that did not return: 1\n',
    );
  });

  test('several functions give a mapping', async () => {
    expect(await fleet.ask('web1', 'test.ping,test.echo', ',hi')).toEqual({
      web1: { 'test.ping': true, 'test.echo': 'hi' },
    });
  });

  test('--no-parse keeps a value as text, and --out-file takes the results', async () => {
    const file = join(fleet.root, 'results');
    await fleet.brine(
      'web1',
      'test.kwarg',
      'a=010',
      'b=010',
      '--no-parse=a',
      '--output=raw',
      '--out-file',
      file,
    );
    expect(readFileSync(file, 'utf8')).toBe("{'web1': {'a': '010', 'b': 10}}\n");
  });

  test('a closed pipe is no error', async () => {
    const { child, done } = start(fleet.master.command('brine', 'web*', 'cmd.run', 'seq 100000'));
    child.stdout.destroy();
    expect(await done).toMatchObject({ code: 0, stderr: '' });
  });

  test('a terminal gets colour and a count, and NO_COLOR is heeded', async (context) => {
    need(context, 'script');
    const command = fleet.master.command('brine', 'web1', 'test.ping').join(' ');
    const onTerminal = async (NO_COLOR?: string) =>
      (await run(['script', '-qec', command, '/dev/null'], { env: { TERM: 'xterm', NO_COLOR } }))
        .stdout;
    const [coloured, plain] = await Promise.all([onTerminal(), onTerminal('1')]);
    expect(coloured).toContain('waiting for 1 of 1');
    expect(coloured).toContain('\x1b[0;36mweb1');
    expect(plain).toContain('web1:\r\n    True');
  });
});

describe.concurrent('exit codes', () => {
  test.for([
    [0, ['web1', 'test.false']],
    [1, ['web1', 'cmd.run', 'exit 3']],
    [1, ['web1', 'no.such']],
    [1, ['web1', 'test.echo']],
    [1, ['--static', 'web1', 'state.apply', 'bad']],
    [1, ['--static', 'gone', 'test.ping']],
    [1, ['--out=quiet', '--hide-timeout', 'gone', 'test.ping']],
    [1, ['--async', 'gone', 'test.ping']],
    [1, ['-L', 'web1,stranger', 'test.ping']],
    [42, ['web1']],
    [64, ['--retcode-passthrough', 'web1', 'test.ping']],
    [64, ['-G', '-E', 'web1', 'test.ping']],
  ] as const)('brine gives %i for %j', async ([code, args]) => {
    expect((await fleet.brine(...args)).code).toBe(code);
  });

  test.for([
    [0, ['pillar.items']],
    [1, ['cmd.run', 'exit 3']],
    [3, ['--retcode-passthrough', 'cmd.run', 'exit 3']],
    [1, ['--retcode-passthrough', 'test.retcode', '256']],
    [2, ['--retcode-passthrough', 'state.apply', 'bad']],
    [255, ['no.such']],
  ] as const)('brine-call gives %i for %j', async ([code, args]) => {
    expect((await fleet.minion('web1').call(...args)).code).toBe(code);
  });

  test.for([[['no.such']], [['jobs.lookup_jid', '20200101000000000000']]])(
    'brine-run fails for %j',
    async ([args]) => {
      expect(await fleet.runner(...args!)).toMatchObject({ code: 1, stdout: '' });
    },
  );
});

describe.concurrent('long jobs', () => {
  test('answers print as they arrive, and a running job is waited for past its timeout', async () => {
    const job = held('slow');
    const command = `[ "{{ grains.role }}" = db ] || { ${job.command}; }`;
    const { seen, done } = start(
      fleet.master.command(
        'brine',
        '-t',
        '3',
        '-L',
        'web1,db1',
        'cmd.run',
        command,
        'template=jinja',
      ),
    );
    await until('db1 has answered', () => seen.stdout === 'db1:\n');
    await job.begun();
    expect(await fleet.ask('web1', 'test.sleep', '3.5')).toEqual({ web1: true });
    job.release();
    expect(await done).toMatchObject({ code: 0, stdout: 'db1:\nweb1:\n    slow\n' });
  });

  test('Ctrl-C prints the jid, and the job can be looked up', async () => {
    const job = held('left');
    const { child, seen, done } = start(
      fleet.master.command('brine', '--show-jid', 'web2', 'cmd.run', job.command, 'cwd=/'),
    );
    await job.begun();
    await until('the jid is shown', () => seen.stdout);
    child.kill('SIGINT');
    const { code, stderr } = await done;
    const jid = jidIn(stderr);
    expect(code).toBe(130);
    const active = await until(
      'it is active',
      async () => (await fleet.runner('jobs.active')).json()[jid],
    );
    expect(active).toMatchObject({ Function: 'cmd.run', Target: 'web2', Returned: [] });
    job.release();
    await until(
      'it returns',
      async () => (await fleet.runner('jobs.exit_success', jid)).json().web2,
    );
    expect((await fleet.runner('jobs.lookup_jid', jid)).json()).toEqual({ web2: 'left' });
    expect((await fleet.runner('jobs.list_job', jid)).json()).toMatchObject({
      jid,
      Arguments: [job.command, { __kwarg__: true, cwd: '/' }],
      'Target-type': 'glob',
      Minions: ['web2'],
      StartTime: expect.stringMatching(/^\d{4}, \w{3} \d\d \d\d:\d\d:\d\d\.\d{6}$/),
      Result: { web2: { return: 'left', retcode: 0, success: true } },
    });
  });

  test('--async prints the jid alone, and the job is listed', async () => {
    const { code, stdout } = await fleet.brine('--async', 'db1', 'test.fib', '5');
    expect([code, stdout]).toEqual([
      0,
      expect.stringMatching(/^Executed command with job ID: \d{20}\n$/),
    ]);
    const listed = (await fleet.runner('jobs.list_jobs', 'search_function=*.fib')).json();
    expect(Object.keys(listed)).toEqual([jidIn(stdout)]);
  });
});

test('manage tells who is up and who is down', async () => {
  const up = ['db1', 'web1', 'web2'];
  expect((await fleet.runner('manage.status')).json()).toEqual({ up, down: ['gone'] });
  expect((await fleet.runner('manage.up', 'tgt=db*')).json()).toEqual(['db1']);
  expect((await fleet.runner('manage.down')).json()).toEqual(['gone']);
  expect((await fleet.runner('manage.present')).json()).toEqual(up);
  expect((await fleet.runner('manage.versions')).json()['Minion offline']).toEqual({ gone: false });
});

test('sys describes functions from their declarations', async () => {
  expect((await fleet.ask('db1', 'sys.doc', 'test.retcode')).db1).toEqual({
    'test.retcode': [
      'Return True, with a chosen return code.',
      'test.retcode(code=42)',
      '',
      'Arguments:',
      '  code (whole number): The return code of the job. Any but 0 counts as a failure.',
    ].join('\n'),
  });
  expect((await fleet.ask('db1', 'sys.list_functions', 'test.arg*', 'key')).db1).toEqual([
    'key.finger',
    'key.finger_master',
    'key.rotate',
    'test.arg',
    'test.arg_clean',
    'test.arg_repr',
    'test.arg_type',
  ]);
});

test('a signal stops brine-call in a template that never yields', async () => {
  const begun = join(fleet.root, 'spinning');
  fleet.write({
    'spin.sls': `{% do salt['file.touch']('${begun}') %}{{ ('a' * 60) | regex_match('(a+)+b') }}`,
  });
  const { child, done } = start(
    fleet
      .minion('web1')
      .command('brine-call', '--local', 'slsutil.renderer', join(fleet.root, 'spin.sls')),
  );
  const last = setTimeout(() => child.kill('SIGKILL'), 60_000);
  await until('it spins', () => existsSync(begun));
  child.kill('SIGINT');
  expect((await done.finally(() => clearTimeout(last))).code).toBe('SIGINT');
});
