import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { decode, encode } from '../../packages/common/src/protocol/codec.ts';
import { toPlain, toValue } from '../../packages/common/src/values/convert.ts';
import { RenderPool } from '../../packages/master/src/render/pool.ts';
import { useBuild } from '../support/build.ts';
import { NO_ENVIRONMENTS, pillarTree } from '../support/pillar-tree.ts';

useBuild(join(import.meta.dirname, '../../dist'));

const HANG = 'sleep 600 & echo $! > @ROOT@/pid; wait';

/** A pool of one worker, in which each minion gets the SLS that has its id. */
function poolOf(files, settings = {}) {
  const top = { 'pillar/top.sls': "base: {'*': [{{ opts.id }}]}", 'pillar/good.sls': 'good: 1' };
  const tree = pillarTree({ ...top, ...files }, { worker_threads: 1, ...settings });
  const pool = new RenderPool(tree.loaded, tree.log, undefined);
  onTestFinished(() => pool.close());
  async function compile(id, grains = {}, request = {}) {
    const subject = {
      id,
      grains: encode(toValue(grains)),
      request: { ...NO_ENVIRONMENTS, ...request },
    };
    const approved = { ...subject.request, grains: subject.grains, trusted: [], calls: [] };
    const { data, errors } = await pool.compile({ ...subject, approved });
    return { data: toPlain(decode(data)), errors };
  }
  const hungPid = () =>
    vi.waitUntil(
      () => existsSync(`${tree.root}/pid`) && readFileSync(`${tree.root}/pid`, 'utf8').trim(),
      30_000,
    );
  return { ...tree, pool, compile, hungPid };
}

/** A killed orphan stays a zombie where nothing reaps it, and a zombie has no command line. */
const isRunning = (pid) =>
  existsSync(`/proc/${pid}`) && readFileSync(`/proc/${pid}/cmdline`).length > 0;

test('stuck compiles are stopped at the limit, while another minion is served', async () => {
  const { compile, hungPid } = poolOf(
    {
      'pillar/hung.sls': `a: 1\nb: {{ salt['cmd.shell']('${HANG}') }}`,
      // No check of the time can interrupt a regular expression.
      'pillar/endless.sls': "a: {{ ('a' * 64) | regex_match('(a+)+b') }}",
    },
    { pillar_timeout: 6 },
  );
  const ended = [];
  const [hung, endless, good] = await Promise.all(
    ['hung', 'endless', 'good'].map((id) => compile(id).finally(() => ended.push(id))),
  );
  expect([ended[0], good]).toEqual(['good', { data: { good: 1 }, errors: [] }]);
  expect([...hung.errors, ...endless.errors]).toEqual([
    expect.stringMatching(/hung\.sls.*stopped after 6 s \(pillar_timeout\)/),
    expect.stringMatching(/endless\.sls: it was stopped after 6 s/),
  ]);
  expect(isRunning(await hungPid())).toBe(false);
});

test('a compile that outgrows its memory is stopped, and the next is served', async () => {
  const grow =
    '{% set all = [] %}{% for i in range(9999) %}{% do all.append([i] * 99999) %}{% endfor %}';
  const { compile } = poolOf({ 'pillar/big.sls': grow }, { pillar_memory_mb: 64 });
  expect((await compile('big')).errors).toEqual([
    expect.stringMatching(/big\.sls: it needed more than 64 MB \(pillar_memory_mb\)/),
  ]);
  expect((await compile('good')).data).toEqual({ good: 1 });
});

test('closing the pool ends its commands', async () => {
  const { compile, pool, hungPid } = poolOf({}, { ext_pillar: [{ cmd_yaml: HANG }] });
  const compiling = compile('good');
  const pid = await hungPid();
  expect(isRunning(pid)).toBe(true);
  await pool.close();
  expect((await compiling).errors).toEqual([expect.stringContaining('the master is stopping')]);
  await vi.waitUntil(() => !isRunning(pid));
});

test('Ctrl-C, which reaches a worker too, ends its commands and gives no pillar', async () => {
  const hang = `echo $PPID > @ROOT@/worker; ${HANG}`;
  const { compile, hungPid, root } = poolOf({
    'pillar/hung.sls': `a: '{{ salt['cmd.shell']('${hang}') }}'`,
  });
  const compiling = compile('hung');
  const pid = await hungPid();
  process.kill(Number(readFileSync(`${root}/worker`, 'utf8')), 'SIGINT');
  expect(await compiling).toEqual({
    data: {},
    errors: [expect.stringContaining('the master is stopping')],
  });
  await vi.waitUntil(() => !isRunning(pid), 30_000);
});

test("one minion's render cannot alter another's", async () => {
  const imports = "{% import_yaml 'data.yaml' as data %}{% from 'lib.jinja' import shared %}";
  const targets = ['data', 'shared', 'opts.own', "salt['config.get']('own')", 'grains', 'pillar'];
  const { compile } = poolOf(
    {
      'pillar/data.yaml': 'n: 1',
      'pillar/lib.jinja': "{% set shared = {'n': 1} %}",
      'pillar/first.sls': imports + targets.map((to) => `{% do ${to}.update({'n': 2}) %}`).join(''),
      'pillar/environ.sls': "{% do salt['environ.setval']('LEFT', 'behind') %}",
      'pillar/grain.sls': "{% do salt['grains.setval']('left', 'behind') %}",
      'pillar/second.sls': `${imports}seen: [${targets.map((from) => `{{ ${from}.get('n', 1) }}`).join()}]`,
    },
    { own: { n: 1 } },
  );
  expect((await compile('first')).errors).toEqual([]);
  expect((await compile('environ')).errors).toHaveLength(1);
  expect((await compile('grain')).errors).toHaveLength(1);
  expect((await compile('second')).data).toEqual({ seen: targets.map(() => 1) });
});

test("the master's config supplies an environment that the minion leaves open", async () => {
  const { compile } = poolOf(
    { 'pillar/ask.sls': 'envs: {{ [opts.saltenv, __opts__.pillarenv, pillarenv] | json }}' },
    { pillarenv_from_saltenv: true },
  );
  expect((await compile('ask', {}, { saltenv: 'base' })).data.envs).toEqual([
    'base',
    'base',
    'base',
  ]);
  expect((await compile('ask')).data.envs).toEqual([null, null, null]);
});

test("grains that claim another's id are not believed", async () => {
  const { compile } = poolOf({
    'pillar/top.sls': "base: {'*': [ask], 'G@id:db1': [good], db1: [good]}",
    'pillar/ask.sls': "ids: {{ [grains.id, opts.id, salt['grains.get']('id')] | json }}",
  });
  expect((await compile('web1', { id: 'db1' })).data).toEqual({ ids: ['web1', 'web1', 'web1'] });
});

test('a call within a nested render is warned of too', async () => {
  const { compile, logged } = poolOf({
    'salt/inner.sls': "home: {{ salt['environ.has_value']('HOME') }}",
    'pillar/outer.sls': "{{ salt['slsutil.renderer']('@ROOT@/salt/inner.sls') | json }}",
  });
  expect((await compile('outer')).errors).toEqual([]);
  await expect.poll(() => logged.join()).toContain('inner.sls:1: in pillar, environ.has_value');
});

test('one huge value ends its worker, and not the master', async () => {
  const huge =
    '{% set all = [] %}{% for i in range(99) %}{% do all.append([i] * 4000000) %}{% endfor %}';
  const { compile } = poolOf({ 'pillar/huge.sls': huge }, { pillar_memory_mb: 48 });
  expect((await compile('huge')).errors).toEqual([expect.stringContaining('more than 48 MB')]);
  expect((await compile('good')).data).toEqual({ good: 1 });
});

test('a worker is used again, ends when idle, and is replaced if it is killed', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const { compile, logged } = poolOf({
    'pillar/who.sls': "pid: {{ salt['cmd.shell']('echo $PPID') }}",
  });
  const worker = async () => (await compile('who')).data.pid;
  const first = await worker();
  expect(await worker()).toBe(first);
  vi.advanceTimersByTime(30_000);
  vi.useRealTimers();
  await vi.waitUntil(() => !isRunning(first), 10_000);

  process.kill(await worker(), 'SIGKILL');
  await vi.waitUntil(() => logged.join().includes('got SIGKILL'), 10_000);
  expect((await compile('good')).data).toEqual({ good: 1 });
});

test('a worker that cannot start is an error, not a wait', async () => {
  const { pool } = poolOf({});
  vi.stubEnv('NODE_OPTIONS', '--require=/absent.cjs');
  onTestFinished(() => void vi.unstubAllEnvs());
  const { errors } = await pool.compile({
    id: 'web1',
    grains: encode({}),
    request: NO_ENVIRONMENTS,
  });
  expect(errors).toEqual([expect.stringContaining('Cannot find module')]);
});

test('every question that a worker fails to answer has the error in its answer', async () => {
  const { pool } = poolOf({});
  await pool.close();
  const subject = { id: 'web1', grains: encode({}), request: NO_ENVIRONMENTS };
  const stopping = expect.stringContaining('the master is stopping');
  const { value } = await pool.explain({ ...subject, key: 'good', delimiter: ':' });
  expect(toPlain(value)).toEqual({ key: 'good', _errors: [stopping] });
  expect(await pool.showTop(subject)).toEqual([stopping]);
  expect(toPlain(await pool.check(subject))).toEqual({
    errors: [{ file: null, line: null, message: stopping }],
    warnings: [],
    unchecked: [],
    states: 0,
  });
});

test('a worker says on SIGUSR1 whose pillar it is compiling', async () => {
  const { compile, logged } = poolOf({
    'pillar/asked.sls': "{% do salt['cmd.shell']('kill -USR1 $PPID') %}",
  });
  expect((await compile('asked')).errors).toEqual([]);
  await expect.poll(() => logged.join()).toMatch(/SIGUSR1: .*\s+.*asked/);
});
