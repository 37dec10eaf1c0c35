import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import {
  column,
  converge,
  evaluate,
  expectAnswers,
  sls,
  type States,
} from '../support/converge.ts';
import { start, until } from '../support/fleet.ts';
import { Machine, MACHINE_NEEDS } from '../support/machine.ts';
import { unmet } from '../support/needs.ts';

const BUILD_WHEELS = `
import zipfile
for name, version, more in [
    ('Red_Fish', '1.0', ''), ('Red_Fish', '1.10', ''), ('Red_Fish', '2.0', ''),
    ('blue', '1.0', 'Provides-Extra: all\\nRequires-Dist: green; extra == "all"\\n'),
    ('green', '1.0', ''), ('grey', '1.0', ''), ('grey', '2.0', ''),
]:
    with zipfile.ZipFile(f'/srv/wheels/{name}-{version}-py3-none-any.whl', 'w') as wheel:
        info = f'{name}-{version}.dist-info'
        wheel.writestr(f'{info}/METADATA', f'Metadata-Version: 2.1\\nName: {name}\\nVersion: {version}\\n{more}')
        wheel.writestr(f'{info}/WHEEL', 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n')
        wheel.writestr(f'{info}/RECORD', '')
`;
const INSTALLED =
  'find /srv/envs -name "*.dist-info" -printf "%f\\n" | grep -Ev "^(pip|setuptools|wheel)-" | LC_ALL=C sort';

describe.skipIf(unmet(...MACHINE_NEEDS, 'virtualenv', '/usr/bin/pip3'))(
  'pip and virtualenv',
  () => {
    let machine: Machine;
    const inEnv = { bin_env: '/srv/envs/one', user: 'dev' };

    beforeAll(async () => {
      // These would override the machine's pip.conf, or have pip compiled anew on each run.
      for (const name of Object.keys(process.env))
        if (/^(PIP_|PYTHON)/.test(name)) delete process.env[name];
      machine = await Machine.start();
      await machine.sh(
        'useradd -m dev; install -d -o dev /srv/envs /srv/wheels; /usr/bin/python3 -',
        BUILD_WHEELS,
      );
      machine.write({
        '/etc/pip.conf': '[global]\nno-index = true\nfind-links = /srv/wheels\n',
        '/srv/salt/app/requirements.txt': '\ufeff# ours\r\n-r ../base.txt\r\n',
        '/srv/salt/base.txt': 'blue\n',
        '/srv/grey.txt': 'grey<2\n',
      });
    });
    afterAll(() => machine?.stop());

    test('an environment is made and filled once', async () => {
      const states: States = {
        '/srv/envs/one': [
          'virtualenv.managed',
          { user: 'dev', python: '/usr/bin/python3', requirements: 'salt://app/requirements.txt' },
        ],
        range: ['pip.installed', { ...inEnv, pkgs: ['red.fish >= 1.2, <2', 'BLUE'] }],
        files: ['pip.installed', { ...inEnv, requirements: '/srv/grey.txt' }],
      };
      const { real, after } = await converge(machine, states, INSTALLED);
      expect(column(real, 'changes')).toEqual({
        '/srv/envs/one': { new: '', packages: { new: ['blue==1.0'], old: '' } },
        range: { 'red.fish==1.10': 'Installed' },
        files: { requirements: true },
      });
      expect(real.range!.comment).toBe(
        'Python package BLUE was already installed\nAll packages were successfully installed',
      );
      expect(after).toBe('Red_Fish-1.10.dist-info\nblue-1.0.dist-info\ngrey-1.0.dist-info');
      expect(
        await machine.sh('find /srv/envs/one ! -user dev; find /tmp -xdev -name "brine-*" -type f'),
      ).toBe('');
    });

    test('extras, upgrades and removals happen once, and a dry run knows when they have', async () => {
      const states: States = {
        more: [
          'pip.installed',
          {
            ...inEnv,
            pkgs: ['blue[all]', 'red-fish', 'none; python_version < "3"'],
            upgrade: true,
          },
        ],
        GREY: ['pip.removed', inEnv],
      };
      const { real, after } = await converge(machine, states, INSTALLED);
      expect(column(real, 'changes')).toEqual({
        more: { 'blue==1.0': 'Installed', 'red-fish==2.0': 'Installed' },
        GREY: { GREY: 'Removed' },
      });
      expect(after).toBe('Red_Fish-2.0.dist-info\nblue-1.0.dist-info\ngreen-1.0.dist-info');
      const environments: States = {
        met: ['virtualenv.managed', { name: inEnv.bin_env, pip_pkgs: 'blue[all], red-fish>1,<3' }],
        unmet: ['virtualenv.managed', { name: inEnv.bin_env, pip_pkgs: ['grey'] }],
      };
      expect(
        column(await machine.apply(sls({ ...states, ...environments }), 'test=True'), 'result'),
      ).toEqual({
        more: true,
        GREY: true,
        met: true,
        unmet: null,
      });
    });

    test("the system's pip installs a file into a folder once", async () => {
      const wheel = {
        name: '/srv/wheels/grey-2.0-py3-none-any.whl',
        pip_bin: '/usr/bin/pip3',
        target: '/srv/envs/lib',
      };
      const { real } = await converge(machine, { wheel: ['pip.installed', wheel] }, INSTALLED);
      expect(real.wheel!.changes).toEqual({ 'grey==2.0': 'Installed' });
    });

    test('an interpreter makes an environment, and uninstall takes extra arguments', async () => {
      const own = { name: '/srv/envs/own', venv_bin: 'python3' };
      await converge(machine, { own: ['virtualenv.managed', own] }, 'ls /srv/envs');
      const call = "pip.uninstall('none', bin_env='/srv/envs/own', extra_args=['--help']).stdout";
      expect(await evaluate(machine, call)).toEqual([expect.stringContaining('Usage:')]);
    });

    test('failures name their cause', async () => {
      const results = await machine.apply(
        sls({
          option: ['pip.installed', { ...inEnv, name: '--help' }],
          'blue=1': ['pip.installed', inEnv],
          noEnv: ['pip.installed', { bin_env: '/srv/wheels' }],
          noTool: ['virtualenv.managed', { name: '/srv/envs/two', venv_bin: 'virtualenv-0' }],
        }),
      );
      expect(Object.values(column(results, 'result'))).not.toContain(true);
      expect(column(results, 'comment')).toEqual({
        option: expect.stringMatching(/^Failed to install packages: --help.*Invalid requirement/s),
        'blue=1':
          "Invalid version specification in package blue=1. '=' is not supported, use '==' instead.",
        noEnv: 'Could not find a pip binary in virtualenv /srv/wheels',
        noTool: "there is no program 'virtualenv-0'",
      });
    });

    test('functions', async () => {
      expect(
        await evaluate(
          machine,
          "pip.uninstall('green,red-fish', bin_env='/srv/envs/one').retcode",
          "pip.list('b', '/srv/envs/one')",
          "virtualenv.get_site_packages('/srv/envs/one')",
        ),
      ).toEqual([
        0,
        { blue: '1.0' },
        expect.stringMatching(/^\/srv\/envs\/one\/lib\/.*site-packages$/),
      ]);
    });

    test('functions that install and list', async () => {
      const env = "bin_env='/srv/envs/one'";
      await expectAnswers(machine, [
        [`pip.install(${env}).stdout`, 'No packages to install.'],
        [`pip.install('green', ${env}, user='dev').retcode`, 0],
        [`pip.is_installed('Green', ${env})`, true],
        [`pip.freeze(${env})`, expect.arrayContaining(['blue==1.0', 'green==1.0'])],
        [`pip.version(${env})`, expect.stringMatching(/^\d+\.[\d.]+$/)],
        ["virtualenv.create('/srv/made').retcode", 0],
        ["pip.is_installed('green', '/srv/made')", false],
      ]);
    });

    test("an index's password reaches it, and is not in pip's arguments", async () => {
      const serve = `require('http').createServer((q, r) => {
        if (q.headers.authorization !== 'Basic ' + btoa('ci:Pear7')) return r.writeHead(401).end();
        if (q.url.endsWith('.whl')) return r.end(fs.readFileSync('/srv/wheels' + q.url));
        r.setHeader('content-type', 'text/html');
        r.end(fs.readdirSync('/srv/wheels').map((name) => '<a href="/' + name + '">.</a>').join(''));
      }).listen(8080, '127.0.0.1', () => console.log('up'))`;
      const server = start([...machine.prefix, process.execPath, '-e', serve]);
      await until('the index is up', () => server.seen.stdout);
      machine.write({
        '/etc/pip.conf': '[global]\nretries = 0\nindex-url = http://127.0.0.1:9/\n',
        '/srv/pip': '#!/bin/sh\necho "$@" >>/srv/envs/argv; exec /srv/envs/one/bin/pip "$@"\n',
      });
      const index = 'http://ci:Pear7@127.0.0.1:8080';
      const install = (name: string, more = {}): States[string] => [
        'pip.installed',
        { name, bin_env: '/srv/pip', user: 'dev', force_reinstall: true, ...more },
      ];
      const results = await machine.apply(
        sls({
          main: install('green', { index_url: index }),
          extra: install('green', { extra_args: ['--extra-index-url', index] }),
          direct: install(`green @ ${index}/green-1.0-py3-none-any.whl`),
        }),
      );
      expect(column(results, 'result')).toEqual({ main: true, extra: true, direct: true });
      expect(machine.read('/srv/envs/argv')).not.toContain('Pear7');
    });
  },
);
