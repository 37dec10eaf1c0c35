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
  ['file.managed', 'source_hsh: x', "'source_hash'"],
  ['file.directory', 'clean: True, exclude_patt: x', "'exclude_pat'"],
  ['file.recurse', 'exclude: x', "'exclude_pat'"],
  ['file.managed', 'replce: False', "'replace'"],
  ['file.managed', 'craete: False', "'create'"],
  ['file.managed', 'show_change: False', "'show_changes'"],
  ['file.managed', 'grp: x', "'group'"],
  ['file.managed', 'check_command: x', "'check_cmd'"],
  ['user.present', 'remove_group: False', "'remove_groups'"],
  ['pkg.installed', 'verison: 1', "'version'"],
  ['cmd.run', 'hide_ouput: True', "'hide_output'"],
  ['cmd.run', 'cdw: /x', "'cwd'"],
  ['cmd.run', 'failhrd: True', "'failhard'"],
  ['cmd.run', 'unless_any: [x]', "'unless'"],
  ['cmd.run', 'onlyif_all: [x]', "'onlyif'"],
  ['cmd.run', 'not_if: x', "'unless'"],
  ['cmd.run', 'test: True', 'would act'],
  ['file.append', 'signature: x', 'cannot verify'],
  ['cmd.script', 'signed_by_any: [x]', 'cannot verify'],
  ['pkg.installed', 'provider: pip', 'not support'],
  ['git.latest', 'runas: nobody, unless: x', "'user'"],
  ['file.managed', 'runas: nobody, check_cmd: x, user: root', 'another user'],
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
  ['cmd.run', 'cmd: x, test: False, replce: False'],
  ['file.managed', 'contents_newlin: False'],
  ['service.running', 'provider: systemd'],
  ['pkg.installed', 'required: True'],
  ['iptables.append', 'match: [state, comment]'],
  ['iptables.append', 'match: recent, mask: 255.255.255.0'],
  ['event.send', 'signature: x, user: y, users: [z]'],
] as const)('%s runs with %s', async ([fun, args]) => {
  expect(await faultsOf(fun, args)).toEqual([]);
});
