import { posix } from 'node:path';
import { restArguments } from '@brine/common/registry/bind-arguments.ts';
import { str } from '@brine/common/values/repr.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { defineFunction } from '../../define/define-function.ts';

export const basename = defineFunction({
  summary: "Return what follows a path's last slash.",
  args: { path: scalarText.describe('Any path, such as `/etc/hosts`. It need not exist.') },
  effect: 'pure',
  run: ({ path }) => path.slice(path.lastIndexOf('/') + 1),
});

export const dirname = defineFunction({
  summary: "Return what comes before a path's last slash.",
  args: { path: scalarText.describe('Any path, such as `/etc/hosts`. It need not exist.') },
  effect: 'pure',
  run: ({ path }) => path.slice(0, path.lastIndexOf('/') + 1).replace(/(?<=[^/])\/+$/, ''),
});

export const join = defineFunction({
  summary: 'Join parts into one path.',
  args: {
    parts: restArguments.describe(
      'The parts, in order. One that starts with `/` discards those before it.',
    ),
  },
  effect: 'pure',
  run: ({ parts }) =>
    parts.map(str).reduce((path, part) => {
      if (part.startsWith('/') || path === '') return part;
      return path.endsWith('/') ? path + part : `${path}/${part}`;
    }, ''),
});

export const normpath = defineFunction({
  summary: 'Return a path with `.`, `..` and needless slashes resolved. Links are not looked at.',
  args: { path: scalarText.describe('Any path, such as `/etc/../srv//app`. It need not exist.') },
  effect: 'pure',
  run: ({ path }) => posix.normalize(path).replace(/(?<=.)\/$/, ''),
});

export const pardir = defineFunction({
  summary: 'Return `..`, the name of a parent folder.',
  args: {},
  effect: 'pure',
  run: () => '..',
});
