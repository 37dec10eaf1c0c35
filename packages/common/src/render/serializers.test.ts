import { expect, test } from 'vitest';
import { dict } from '../values/value.ts';
import { deserialize, serialize } from './serializers.ts';

test('TOML keeps what Salt loses: a backslash before x, and an empty table in a list', () => {
  const data = dict({ path: 'C:\\xy', inputs: [dict({ tags: dict() })] });
  expect(serialize('toml', data)).toBe('path = "C:\\\\xy"\n[[inputs]]\n\n[inputs.tags]\n');
});

test('what a serializer cannot do is an error', () => {
  expect(() => serialize('json', 1, dict({ indnet: 2 }))).toThrow("did you mean 'indent'");
  expect(() => serialize('yaml', 1, dict({ canonical: true }))).toThrow('does not support');
  expect(() => serialize('configparser', dict({ a: 1 }))).toThrow('must be a mapping');
  expect(() => deserialize('toml', '', 'f')).toThrow('does not implement deserialize');
  expect(() => deserialize('configparser', '[a]\nb\n', 'f')).toThrow('f:2: expected key = value');
  expect(() => deserialize('configparser', '[a]\nb = %(b)s\n', 'f')).toThrow('cannot resolve');
});
