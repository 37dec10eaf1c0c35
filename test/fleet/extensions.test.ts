import { copyFileSync, cpSync, existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { identify } from '../../packages/common/src/process/process-tree.ts';
import { checkout, Fleet, run, start, until } from '../support/fleet.ts';
import { unmet } from '../support/needs.ts';

const EXAMPLES = join(checkout, 'examples', 'extensions');

const TREES = {
  'pillar/top.sls': `base: {'*': [made]}`,
  'pillar/made.sls': `made: {{ salt['where.role']() }}`,
  'salt/top.sls': `base: {'*': [marks]}`,
  'salt/marks.sls': `@ROOT@/mark: {marker.present: [note: "{{ salt['site.url']('api') }}"]}`,
  'salt/plain.sls': `{{ salt['test.echo']('a') }}-{{ 'nope.x' in salt }}-{{ salt.pkg.nope is defined }}: test.nop`,
  'salt/lone.sls': 'x: marker.present',
  'salt/chosen.sls': "{{ salt[['site', 'url'] | join('.')]('api') }}: test.nop",
  'salt/_modules/stray.mjs': `import { defineFunction } from 'brine';
const after = (fault) => defineFunction({ summary: '', args: {}, effect: 'pure',
  run: () => new Promise((resolve) => setTimeout(() => (fault(), setTimeout(resolve, 1, 'done')))) });
export const thrown = after(() => { throw new Error('thrown astray'); });
export const rejected = after(() => void Promise.reject(new Error('rejected astray')));`,
  'salt/_modules/where.py': `import os, subprocess
def role():
    return __opts__['__cli']
def pid():
    return os.getpid()
def hang(path):
    child = subprocess.Popen(['sleep', '300'])
    with open(path + '.new', 'w') as pids:
        pids.write('%d %d' % (os.getpid(), child.pid))
    os.rename(path + '.new', path)
    child.wait()
`,
};

const gone = (pid: number) => until(`process ${pid} has ended`, () => !identify(pid));

describe.skipIf(unmet('python3'))('extensions in a fleet', () => {
  let fleet: Fleet;
  const ask = async (...args: string[]) => (await fleet.ask('web1', ...args)).web1;

  beforeAll(async () => {
    const ext_pillar = [{ ports: { first: 8000, services: ['web', 'api'] } }];
    fleet = await Fleet.create({ config: { ext_pillar } });
    fleet.write(TREES);
    cpSync(EXAMPLES, join(fleet.root, 'salt'), { recursive: true });
    await fleet.master.start();
    await fleet.addMinion('web1').start();
  });

  afterAll(() => fleet?.stop());

  test("the master's pillar uses _pillar and _modules from file_roots, unsynced", async () => {
    expect(await ask('pillar.items')).toEqual({
      made: 'salt-master',
      ports: { web: 8000, api: 8001 },
    });
  });

  test('a highstate brings the modules, states and grains, but not _pillar', async () => {
    await ask('state.apply');
    expect(readFileSync(join(fleet.root, 'mark'), 'utf8')).toBe('https://web1:8001/');
    expect(await fleet.ask('-G', 'word_size:*', 'where.role')).toEqual({ web1: 'salt-minion' });
    expect(await ask('saltutil.sync_all')).not.toHaveProperty('pillar');
  });

  test('a check on the master leaves them unchecked', async () => {
    const report = (await fleet.runner('state.check', 'web1', 'marks,lone')).json();
    expect(report.errors).toEqual([]);
    expect(JSON.stringify(report.unchecked)).toMatch(/_modules\/site\.mjs.*_states\/marker\.mjs/);
    const chosen = (await fleet.runner('state.check', 'web1', 'chosen')).json();
    expect(chosen).toMatchObject({
      errors: [],
      unchecked: [{ message: expect.stringContaining('a check does not call') }],
    });
  });

  test("a module's stray exception fails its job, and a stray rejection is only logged", async () => {
    expect((await fleet.brine('web1', 'stray.thrown')).code).toBe(1);
    await fleet.minion('web1').logged('thrown astray');
    expect(await ask('stray.rejected')).toBe('done');
    await fleet.minion('web1').logged('rejected astray');
  });

  test('an override of a light function, and each edit of it, reach a running minion', async () => {
    for (const word of ['one', 'two']) {
      fleet.write({
        'salt/_modules/test.mjs': `import { defineFunction } from 'brine';
          export const ping = defineFunction({
            summary: '', args: {}, effect: 'pure', run: () => ['${word}', process.pid] });`,
      });
      expect(await ask('saltutil.sync_modules')).toEqual(['modules.test']);
      const [said, pid] = await ask('test.ping');
      expect([said, pid === fleet.minion('web1').pid]).toEqual([word, false]);
    }
  });

  test('Python starts only for a module that is used, and ends with its job', async () => {
    fleet.write({ 'bin/python3': '#!/bin/sh\ntouch @ROOT@/started\n' });
    const env = { PATH: `${fleet.root}/bin:${process.env.PATH}` };
    const call = (...args: string[]) =>
      run(fleet.minion('web1').command('brine-call', ...args), { env });
    expect((await call('state.apply', 'plain')).stdout).toContain('a-False-False');
    expect(existsSync(join(fleet.root, 'started'))).toBe(false);
    await call('where.pid');
    expect(existsSync(join(fleet.root, 'started'))).toBe(true);
    await gone(await ask('where.pid'));
  });

  test.each(['SIGTERM', 'SIGKILL'] as const)(
    '%s ends Python and what it started',
    async (signal) => {
      const path = join(fleet.root, signal);
      const { child } = start(fleet.minion('web1').command('brine-call', 'where.hang', path));
      await until('the function runs', () => existsSync(path));
      const pids = readFileSync(path, 'utf8').split(' ').map(Number);
      expect(pids.every(identify)).toBe(true);
      child.kill(signal);
      await Promise.all(pids.map(gone));
    },
  );

  test("the package's types accept the examples, and refuse a mistake", async () => {
    const project = join(fleet.root, 'project');
    const installed = join(project, 'node_modules', 'brine');
    cpSync(EXAMPLES, project, { recursive: true });
    mkdirSync(join(installed, 'dist'), { recursive: true });
    for (const file of ['package.json', 'dist/api.mjs', 'dist/api.d.mts']) {
      copyFileSync(join(checkout, file), join(installed, file));
    }
    symlinkSync(join(checkout, 'node_modules', '@types'), join(project, 'node_modules', '@types'));
    const compilerOptions = {
      strict: true,
      checkJs: true,
      noEmit: true,
      module: 'nodenext',
      types: ['node'],
    };
    fleet.write({
      'project/tsconfig.json': JSON.stringify({ compilerOptions }),
      'project/wrong.mts': `import { defineFunction, z } from 'brine';
        defineFunction({ summary: '', effect: 'pure', args: { n: z.int() }, run: ({ n }) => n.trim() });`,
    });
    const { stdout } = await run([join(checkout, 'node_modules', '.bin', 'tsc')], { cwd: project });
    expect(stdout.trim().split('\n')).toEqual([expect.stringMatching(/^wrong\.mts.*'trim'/)]);
    const published = await import(join(installed, 'dist', 'api.mjs'));
    const declared = readFileSync(join(installed, 'dist', 'api.d.mts'), 'utf8');
    const names = declared.match(/(?<=^export (class|const|function) )\w+/gm);
    expect(Object.keys(published).sort()).toEqual(names?.sort());
  });
});
