import fc from 'fast-check';
import { templateScope } from '../../../../test/support/template-scope.ts';
import { describe, expect, test } from 'vitest';
import { NO_ENVIRONMENTS, pillarTree } from '../../../../test/support/pillar-tree.ts';
import { toPlain, toValue } from '../values/convert.ts';
import { Dict } from '../values/value.ts';
import { compilePillar, showTop } from './compile.ts';
import { explainPillar } from './explain.ts';

function compiler(files, settings?) {
  const { root, loaded, log, logged } = pillarTree(files, settings);
  const host = { ...loaded, log, functions: () => templateScope().functions() };
  const minion = { id: 'web1', grains: () => new Dict() };
  const short = (value) => JSON.parse(JSON.stringify(value).replaceAll(`${root}/`, ''));
  return {
    logged: () => short(logged),
    async compile(request = {}, audience = 'operator') {
      const asked = { ...NO_ENVIRONMENTS, ...request };
      const { data, errors } = await compilePillar(host, minion, asked, audience);
      return short({ data: toPlain(data), errors });
    },
    async explain(key, audience = 'operator', request = {}) {
      const question = { key, delimiter: ':', audience };
      const asked = { ...NO_ENVIRONMENTS, ...request };
      return short(toPlain(await explainPillar(host, minion, asked, question)));
    },
    top: async () => short(toPlain(await showTop(host, minion, NO_ENVIRONMENTS))),
  };
}

const topOf = (...names) => ({ 'pillar/top.sls': { base: { '*': names } } });

describe('the documented rules hold for any files', () => {
  const isMapping = (value) => value?.constructor === Object;
  const key = fc.constantFrom('a', 'b', 'c');
  const leaf = fc.oneof(fc.constantFrom(null, 'x', 'y'), fc.array(fc.nat(3), { maxLength: 3 }));
  const mappingOf = (inner) => fc.dictionary(key, inner, { noNullPrototype: true });
  const file = mappingOf(fc.oneof(leaf, mappingOf(fc.oneof(leaf, mappingOf(leaf)))));
  const files = fc.array(file, { minLength: 1, maxLength: 4 });
  const check = (...parts) => fc.assert(fc.asyncProperty(...parts), { seed: 4, numRuns: 60 });
  const named = (all) => Object.fromEntries(all.map((data, i) => [`pillar/f${i}.sls`, data]));
  const namesOf = (all) => all.map((_, i) => `f${i}`);

  function recurse(earlier, later, lists) {
    if (lists && Array.isArray(earlier) && Array.isArray(later)) {
      return [...earlier, ...later.filter((item) => !earlier.includes(item))];
    }
    if (!isMapping(earlier) || !isMapping(later)) return later;
    const merged = Object.keys(later).map((k) => [k, recurse(earlier[k], later[k], lists)]);
    return { ...earlier, ...Object.fromEntries(merged) };
  }
  const RULES = {
    smart: recurse,
    recurse,
    none: (earlier, later) => recurse(earlier, later, false),
    overwrite: (earlier, later) => ({ ...earlier, ...later }),
    aggregate: (earlier, later) => ({ ...earlier, ...later }),
  };
  const strategy = fc.constantFrom(...Object.keys(RULES));

  test('files merge in listed order by the strategy', () =>
    check(files, strategy, fc.boolean(), async (all, name, lists) => {
      const settings = { pillar_source_merging_strategy: name, pillar_merge_lists: lists };
      const { data } = await compiler(
        { ...topOf(...namesOf(all)), ...named(all) },
        settings,
      ).compile();
      expect(data).toEqual(all.reduce((sum, next) => RULES[name](sum, next, lists)));
    }));

  test('a file merges after its includes, or before them when they override it', () =>
    check(files, file, fc.boolean(), async (all, own, override) => {
      const main = { 'pillar/main.sls': { ...own, include: namesOf(all) } };
      const settings = { pillar_includes_override_sls: override };
      const { data } = await compiler(
        { ...topOf('main'), ...main, ...named(all) },
        settings,
      ).compile();
      const order = override ? [own, ...all] : [...all, own];
      expect(data).toEqual(order.reduce((sum, next) => recurse(sum, next, false)));
    }));

  test('environments merge in order of mention, whatever their names and roots', () => {
    const names = ['base', 'lib', '2024', '7'];
    const order = fc.shuffledSubarray(names, { minLength: names.length });
    return check(order, order, async (mentions, roots) => {
      const tree = {
        'etc/master': `pillar_merge_lists: True\npillar_roots:\n${roots.map((name) => `  ${name}: [@ROOT@/${name}]\n`).join('')}`,
        'base/top.sls': mentions.map((name) => `${name}: {'*': [data]}\n`).join(''),
        ...Object.fromEntries(names.map((name) => [`${name}/data.sls`, { seen: [name] }])),
      };
      expect((await compiler(tree).compile()).data).toEqual({ seen: mentions });
    });
  });

  test("explain gives the compile's value, and each file that set the key, in order", () =>
    check(files, strategy, key, key, async (all, name, outer, inner) => {
      const settings = { pillar_source_merging_strategy: name };
      const pillar = compiler({ ...topOf(...namesOf(all)), ...named(all) }, settings);
      const at = (data) => (isMapping(data[outer]) ? data[outer][inner] : undefined);
      const { value, sources } = await pillar.explain(`${outer}:${inner}`);
      expect(value).toEqual(at((await pillar.compile()).data));
      expect(sources.filter((s) => 'value' in s).map((s) => [s.sls, s.value])).toEqual(
        all.map((data, i) => [`f${i}`, at(data)]).filter(([, set]) => set !== undefined),
      );
    }));
});

test('a merge into one YAML alias leaves the other alone', async () => {
  const pillar = compiler({
    ...topOf('low', 'high'),
    'pillar/low.sls': 'a: &both {n: 1}\nb: *both',
    'pillar/high.sls': 'a: {n: 2}',
  });
  expect((await pillar.compile()).data).toEqual({ a: { n: 2 }, b: { n: 1 } });
});

describe('explain', () => {
  const layered = () =>
    compiler(
      {
        'pillar/top.sls': "lib:\n  '*': [stock]\nbase:\n  'web*': [site]\n",
        'lib/stock.sls': 'db:\n  port: 1\n  password: shared\n',
        'pillar/site.sls': 'include:\n  - own: {key: db}\n',
        'pillar/own.sls': '{% set p = "own" %}\n{# a note\n#}\npassword: {{ p }}\n',
        'stack/main.cfg': 'drop.yml',
        'stack/drop.yml': 'db:\n  port: 2\n',
      },
      {
        pillar_roots: { base: ['@ROOT@/pillar'], lib: ['@ROOT@/lib'] },
        ext_pillar: [{ stack: '@ROOT@/stack/main.cfg' }],
      },
    );

  test('names the environment, line, target and strategy, and what was overridden', async () => {
    expect(await layered().explain('db:password')).toEqual({
      key: 'db:password',
      found: true,
      value: 'own',
      saltenv: null,
      pillarenv: null,
      sources: [
        {
          saltenv: 'lib',
          sls: 'stock',
          file: 'lib/stock.sls',
          line: 3,
          target: '*',
          top_file: 'pillar/top.sls:2',
          strategy: 'smart',
          value: 'shared',
        },
        {
          saltenv: 'base',
          sls: 'own',
          file: 'pillar/own.sls',
          line: 4,
          target: 'web*',
          top_file: 'pillar/top.sls:4',
          included_by: 'pillar/site.sls:1',
          strategy: 'smart',
          value: 'own',
          overrode: [{ key: 'db:password', value: 'shared', source: 'lib/stock.sls:3' }],
        },
      ],
    });
  });

  test('follows external pillars and the override', async () => {
    const override = toValue({ db: { port: 3 } });
    const { sources } = await layered().explain('db:port', 'operator', { override });
    expect(sources.slice(1)).toMatchObject([
      { ext_pillar: 'stack', file: 'stack/drop.yml', line: 2, strategy: 'merge-last', value: 2 },
      { override: 'pillar=', value: 3, overrode: [{ value: 2, source: 'stack/drop.yml:2' }] },
    ]);
  });

  test('tells a minion what was overridden, but not the value that lost', async () => {
    const answer = await layered().explain('db', 'minion');
    expect(answer.sources[1]).toMatchObject({ overrode: [{ source: 'lib/stock.sls:1' }] });
    expect(JSON.stringify(answer)).not.toContain('shared');
  });

  test('names the file that removed a key', async () => {
    const pillar = compiler({
      ...topOf('low', 'high'),
      'pillar/low.sls': 'db: {port: 1}',
      'pillar/high.sls': 'other: 1\ndb: null',
    });
    expect(await pillar.explain('db:port')).toMatchObject({
      found: false,
      sources: [{ sls: 'low' }, { sls: 'high', line: 2, overrode: [{ key: 'db:port', value: 1 }] }],
    });
  });

  test('names the file of a file_tree value, where the host beats its nodegroups', async () => {
    const pillar = compiler(
      {
        'tree/nodegroups/z/motd': 'z',
        'tree/nodegroups/a/motd': 'a',
        'tree/nodegroups/db/motd': 'db',
        'tree/hosts/web1/motd': 'own',
      },
      {
        nodegroups: { z: 'web*', db: 'db*', a: 'L@web1' },
        ext_pillar: [{ file_tree: '@ROOT@/tree' }],
      },
    );
    const { value, sources } = await pillar.explain('motd');
    expect([value, ...sources.map(({ file }) => file)]).toEqual([
      'own',
      'tree/nodegroups/a/motd',
      'tree/nodegroups/z/motd',
      'tree/hosts/web1/motd',
    ]);
  });
});

describe('faults', () => {
  test.each([
    ['a template', 'a: 1\nb: {{ {"hunter2": 1}.hunter3.x }}', 'pillar/bad.sls:2'],
    ['YAML', 'a: 1\nhunter2: 1\nhunter2: 2', 'pillar/bad.sls:3'],
    ['an import', '{% import "lib.jinja" as lib %}', 'pillar/lib.jinja:2'],
    ['an include list', 'a: 1\ninclude: hunter2', 'pillar/bad.sls:2'],
    ["an include's option", 'include: [{x: {defaults: hunter2}}]', 'pillar/bad.sls:1'],
    ['a document that is text', 'hunter2', 'pillar/bad.sls'],
  ])('in %s, a minion learns the place alone', async (_, text, place) => {
    const pillar = compiler({
      ...topOf('bad', 'good'),
      'pillar/bad.sls': text,
      'pillar/lib.jinja': '\n{{ raise("hunter2") }}',
      'pillar/good.sls': 'good: 1',
    });
    expect(await pillar.compile({}, 'minion')).toEqual({
      data: { good: 1 },
      errors: [`Rendering SLS 'bad' failed at ${place}. Please see master log for details.`],
    });
    expect(pillar.logged()).toEqual([
      expect.stringContaining(`pillar of web1: Rendering SLS 'bad' failed: ${place}: `),
    ]);
  });

  test("a command's text and output stay out of a minion's errors", async () => {
    const ext_pillar = [{ cmd_yaml: 'echo hunter2 >&2; false' }, { cmd_json: 'echo hunter2' }];
    const { errors } = await compiler({}, { ext_pillar }).compile({}, 'minion');
    expect(errors).toHaveLength(2);
    expect(errors.join()).not.toContain('hunter2');
  });

  test('a broken top file is an error, and show_top lists it', async () => {
    expect(await compiler({ 'pillar/top.sls': 'base:\n  - web' }).top()).toEqual([
      expect.stringContaining('pillar/top.sls:1: expected targets'),
    ]);
  });

  test("neither an environment's name nor a grain leads out of the stack's folder", async () => {
    const files = { 'stack/base/main.cfg': '../other.yml', 'stack/other.yml': 'secret: 1' };
    const pillar = compiler(files, { ext_pillar: [{ stack: '@ROOT@/stack/__env__/main.cfg' }] });
    expect(await pillar.compile()).toEqual({
      data: {},
      errors: [expect.stringContaining("outside the config's folder")],
    });
    expect((await pillar.compile({ pillarenv: 'x/../base' })).errors).toEqual([
      expect.stringContaining("An environment's name"),
    ]);
  });
});

test('a top file is warned of what cannot work as it is written', async () => {
  const tree = compiler({
    'pillar/top.sls': "base:\n  'I@role:db': [a]\n  '*': [a, {ignore_missing: true}, 'order:1']",
    'pillar/a.sls': 'a: 1',
  });
  expect(await tree.compile()).toEqual({ data: { a: 1 }, errors: [] });
  expect(tree.logged()).toEqual([
    "pillar/top.sls:3: 'order:1' is an SLS name; an option needs a plain space after ':'",
    'pillar/top.sls:2: a pillar target here sees no data without ext_pillar_first',
  ]);
});

test('a relative include that cannot be looked at is an error, though the root has one of its name', async () => {
  // No folder is closed to root, but looking for such a name fails for anyone.
  const tree = compiler({
    ...topOf('web'),
    'pillar/web/init.sls': 'include: [.caf\ufffd]',
    'pillar/caf\ufffd.sls': 'from: root',
  });
  expect(await tree.compile()).toEqual({
    data: {},
    errors: [expect.stringContaining('not UTF-8')],
  });
});
