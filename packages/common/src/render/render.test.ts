import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { unmet } from '../../../../test/support/needs.ts';
import { templateScope } from '../../../../test/support/template-scope.ts';
import { masked } from '../log/secrets.ts';
import { repr } from '../values/repr.ts';
import { render } from './render.ts';

const run = (text, options = {}, scope = templateScope()) =>
  render({ label: 'web.sls', text }, scope, options);

const LOOP = '{% for n in range(3) %}\nk{{ n }}: 1\n{% endfor %}\n';

test("a key's place is its line in the template", async () => {
  const rendered = await run(`${LOOP}last: 1\n`);
  const lines = [...rendered.value.keys()].map((key) => rendered.placeOf(rendered.value, key));
  expect(lines).toEqual([2, 2, 2, 4].map((line) => ({ file: 'web.sls', line })));
});

test.each([
  [
    `${LOOP}a: {{ '@x' }}\n`,
    "web.sls:4: quote a value that starts with @ (the line renders as: a: @x)\n  4 | a: {{ '@x' }}",
  ],
  [`${LOOP}a: b: c\n`, '  4 | a: b: c\n    |     ^'],
  ['#!jinja|json\n{# one\ntwo #}\n[1,]\n', 'web.sls:4: expected a JSON value'],
  ['#!jinja|ymal\n', "web.sls:1: the renderer 'ymal' is not available (did you mean 'yaml'?)"],
  ['#!mako|yaml\n', 'there are jinja, yaml'],
  ['#!yaml|jinja\na: 1', 'needs text, but the one before it gave a dict'],
])('the fault in %j', (text, message) => expect(run(text)).rejects.toThrow(message));

test('a shebang wins over the default pipe, unless that is forced', async () => {
  const text = '#!yaml\r\na: "{{ 1 }}"';
  expect(repr((await run(text, { pipe: 'json' })).value)).toBe("{'a': '{{ 1 }}'}");
  expect(repr((await run(text, { ignoreShebang: true })).value)).toBe("{'a': '1'}");
});

describe.skipIf(unmet('gpg'))('gpg', () => {
  let keys;
  const gpg = (args, input = '') =>
    execFileSync('gpg', ['--homedir', keys, '--batch', ...args], {
      input,
      stdio: 'pipe',
    }).toString();
  const sealed = (text) => gpg(['--armor', '--encrypt', '--recipient', 'brine'], text);
  const withKeys = (text, options = {}) => {
    const { settings } = templateScope();
    return run(text, options, templateScope({ settings: { ...settings, gpg_keydir: keys } }));
  };

  beforeAll(() => {
    keys = mkdtempSync(join(tmpdir(), 'brine-gpg-'));
    gpg(['--passphrase', '', '--quick-generate-key', 'brine', 'future-default']);
  });

  afterAll(() => {
    execFileSync('gpgconf', ['--homedir', keys, '--kill', 'all']);
    rmSync(keys, { recursive: true, force: true });
  });

  test('decrypts blocks, one-line blocks and binary data, and keeps the secrets', async () => {
    const block = sealed('hunter2\n').replace(/^/gm, '  ');
    const line = sealed('é').trim().replaceAll('\n', '\\n');
    const binary = JSON.stringify(sealed(Buffer.from([255])));
    const text = `#!yaml|gpg\na: |\n${block}\nb: ['x ${line} y', ${binary}]\nc: "kept\\n"`;
    const { value } = await withKeys(text);
    expect(repr(value)).toBe("{'a': 'hunter2', 'b': ['x é y', b'\\xff'], 'c': 'kept\\n'}");
    expect(masked('a hunter2 été é')).toBe('a ********** été **********');
  });

  test('a message that cannot be decrypted is an error at its key', async () => {
    const message = sealed('x');
    for (const bad of [message.replace(/\n\n.{8}/, '\n\nAAAAAAAA'), message.slice(0, 60)]) {
      const text = `#!yaml|gpg\na: 1\nb: ${JSON.stringify(bad)}`;
      await expect(withKeys(text)).rejects.toThrow('web.sls:3: cannot decrypt a PGP message');
    }
    await expect(withKeys(`#!gpg|yaml\n${message.slice(0, 60)}`)).rejects.toThrow(
      'web.sls: cannot decrypt a PGP message',
    );
  });

  test.each(['gpg|yaml', 'gpg|jinja|yaml'])('%s does not quote a decrypted file', async (pipe) => {
    expect(repr((await withKeys(`#!${pipe}\n${sealed('a: 1')}`)).value)).toBe("{'a': 1}");
    for (const secret of ['a: @hunter2', 'a: *hunter2', 'a: {{ hunter2 }}']) {
      const error = await withKeys(`#!${pipe}\n${sealed(secret)}`).catch((thrown) => thrown);
      expect(error.message).toMatch(/^web\.sls:/);
      expect(error.message).not.toContain('hunter2');
    }
  });
});
