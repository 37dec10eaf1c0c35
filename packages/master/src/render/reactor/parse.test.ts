import { expect, test } from 'vitest';
import { logTo } from '@brine/common/log/log.ts';
import { toPlain } from '@brine/common/values/convert.ts';
import { loadYaml } from '@brine/common/yaml/load.ts';
import { parseReactions } from './parse.ts';

function parse(text: string) {
  const warnings: string[] = [];
  const log = logTo('warn', (_, message) => warnings.push(message));
  const rendered = { value: loadYaml(text, 'r.sls'), placeOf: () => undefined };
  const calls = parseReactions(rendered, 'r.sls', log).map(({ reaction: { call } }) => [
    call.fun,
    toPlain(call.args),
    toPlain(call.kwargs),
  ]);
  return { calls, warnings };
}

test.each([
  ['a: runner.manage.status', ['manage.status', [], {}]],
  ['a: {local: [cmd.run, tgt: x, arg: ls]}', ['cmd.run', ['ls'], {}]],
  ['a: {local.cmd.run: [tgt: x, args: {cmd: a=b}]}', ['cmd.run', [], { cmd: 'a=b' }]],
  [
    'a: {runner.state.orch: [arg: [x], pillar: {a: 1}]}',
    ['state.orch', ['x'], { pillar: { a: 1 } }],
  ],
  ['a: {caller.cmd.run: [args: [ls]]}', ['salt.cmd', ['cmd.run', 'ls'], {}]],
  ['a: {caller.cmd.run: [args: [cmd: ls]]}', ['salt.cmd', ['cmd.run'], { cmd: 'ls' }]],
  ['a: {wheel.key.accept: [match: web]}', ['wheel.key.accept', [], { match: 'web' }]],
])('%s', (text, call) => {
  expect(parse(text)).toEqual({ calls: [call], warnings: [] });
});

test.each([
  ['[a]', 'expected a mapping of reactions'],
  ['a: [b]', "'a' holds no reaction"],
  ['a: {cmd.run: [name: ls]}', "'cmd.run' is not a reaction"],
  ['a: {local.test.ping: []}', 'tgt: expected the minions to target'],
  ['a: {local.test.ping: [tgt: web, tgt: "*"]}', 'tgt is given twice'],
  ['a: {local.test.ping: [tgt: web, tgt_type: grains]}', 'tgt_type: expected one of'],
  ['a: {local.test.echo: [tgt: web, args: [hi]]}', 'positional arguments go under arg'],
  ['a: {local.test.ping: {tgt: web}}', 'needs a list of settings'],
])('%s is refused', (text, reason) => {
  expect(() => parse(text)).toThrow(reason);
});

test('a setting that does nothing draws a warning', () => {
  expect(parse('a: {local.test.ping: [tgt: web, queue: true]}').warnings).toEqual([
    'r.sls: queue has no effect in this reaction',
  ]);
});
