import { posix } from 'node:path';
import { restArguments } from '@brine/common/registry/bind-arguments.ts';
import { str } from '@brine/common/values/repr.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { defineFunction } from '../../define/define-function.ts';

export const basename = defineFunction({
  summary: "What follows a path's last slash.",
  args: { path: scalarText },
  effect: 'pure',
  run: ({ path }) => path.slice(path.lastIndexOf('/') + 1),
});

export const dirname = defineFunction({
  summary: "What comes before a path's last slash.",
  args: { path: scalarText },
  effect: 'pure',
  run: ({ path }) => path.slice(0, path.lastIndexOf('/') + 1).replace(/(?<=[^/])\/+$/, ''),
});

export const join = defineFunction({
  summary: 'Join the parts of a path. An absolute part drops those before it.',
  args: { parts: restArguments },
  effect: 'pure',
  run: ({ parts }) =>
    parts.map(str).reduce((path, part) => {
      if (part.startsWith('/') || path === '') return part;
      return path.endsWith('/') ? path + part : `${path}/${part}`;
    }, ''),
});

export const normpath = defineFunction({
  summary: 'A path without `.`, `..` and needless slashes.',
  args: { path: scalarText },
  effect: 'pure',
  run: ({ path }) => posix.normalize(path).replace(/(?<=.)\/$/, ''),
});

export const pardir = defineFunction({
  summary: 'The name of a parent folder: `..`.',
  args: {},
  effect: 'pure',
  run: () => '..',
});
