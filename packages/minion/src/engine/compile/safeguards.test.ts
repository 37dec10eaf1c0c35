import { expect, test } from 'vitest';
import { loadYaml } from '@brine/common/yaml/load.ts';
import { builtInStates } from '../../states/built-in.ts';
import { compile } from './compile.ts';
import { parseSls } from './parse-sls.ts';

async function faultsOf(fun: string, args: string) {
  const value = loadYaml(`/x: {${fun}: [${args}]}`, 'a.sls');
  const origin = { sls: 'a', saltenv: 'base', place: { file: 'a.sls' } };
  const high = parseSls({ value, placeOf: () => undefined }, origin);
  const { states, problems } = await compile(high, { registry: builtInStates, strict: false });
  expect(problems).toEqual([]);
  return states[0]!.faults.map(({ message }) => message);
}

test.for([
  ['cmd.run', 'unles: x', "'unless'"],
  ['cmd.run', 'only_if: x', "'onlyif'"],
  ['cmd.run', 'Unless: x', "'unless'"],
  ['cmd.run', 'create: /x', "'creates'"],
  ['cmd.run', 'nolog: True', "'no_log'"],
  ['cmd.run', 'unless: a, unless: b', 'twice'],
  ['cmd.run', 'run_as: x', "'runas'"],
  ['cmd.run', 'unmask: 77', "'umask'"],
  ['cmd.run', 'require: [], requires: [x]', "'require'"],
  ['cmd.run', 'on_change: [x]', "'onchanges'"],
  ['cmd.run', 'onchanges_any_in: [x]', "'onchanges'"],
  ['service.running', 'watches: [x]', "'watch'"],
  ['service.running', 'watch-in: [x]', "'watch_in'"],
  ['service.running', 'listen_any: [x]', "'listen'"],
  ['test.nop', 'onfial: [x]', "'onfail'"],
  ['module.run', 'onlyf: x', "'onlyif'"],
  ['file.managed', 'mdoe: 600', "'mode'"],
  ['file.managed', 'file_mode: 600', "'mode'"],
  ['file.managed', 'permissions: 600', "'mode'"],
  ['cron.present', 'owner: x', "'user'"],
  ['file.managed', 'usr: x', "'user'"],
  ['file.managed', 'gruop: x', "'group'"],
  ['file.managed', 'checkcmd: x', "'check_cmd'"],
  ['file.managed', 'signatur: x', "'signature'"],
  ['file.managed', 'source: x, source_hsh: x', "'source_hash'"],
  ['file.append', 'signature: x', 'cannot verify'],
  ['cmd.script', 'signed_by_any: [x]', 'cannot verify'],
  ['pkg.installed', 'provider: pip', 'not support'],
  ['service.running', 'beacon: True', 'not support'],
  ['git.latest', 'runas: nobody, unless: x', "'user'"],
  ['service.running', 'runas: nobody', 'another user'],
] as const)('%s fails with %s', async ([fun, args, hint]) => {
  expect(await faultsOf(fun, args)).toEqual([expect.stringContaining(hint)]);
});

test.for([
  ['file.managed', 'colour: green'],
  ['file.managed', 'makedir: True'],
  ['file.managed', 'mode: 600, file_mode: 600'],
  ['file.managed', 'runas: nobody, unless: x'],
  ['file.append', 'create: True'],
  ['file.absent', 'user: root, mode: 644'],
  ['cmd.run', 'unles: null'],
  ['service.running', 'provider: systemd'],
  ['pkg.installed', 'required: True'],
  ['iptables.append', 'match: [state, comment]'],
  ['event.send', 'signature: x, user: y, users: [z]'],
] as const)('%s runs with %s', async ([fun, args]) => {
  expect(await faultsOf(fun, args)).toEqual([]);
});
