import { constants } from 'node:fs';
import { hashFile } from '@brine/common/files/hash-file.ts';
import { listSls } from '@brine/common/trees/sls.ts';
import type { Listing } from '@brine/common/trees/tree.ts';
import { flag, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict, type Value } from '@brine/common/values/value.ts';
import { defineFunction, type FunctionDefinition } from '../../define/define-function.ts';
import { modeText } from '../../host/files/status.ts';
import { fetchSource } from '../../sources/fetch.ts';
import { environmentOf, inEnvironment, saltenv } from './environment.ts';

const listing = (
  what: string,
  pick: (listed: Listing, wanted: (name: string) => boolean) => Value,
): FunctionDefinition =>
  defineFunction({
    summary: `List the ${what} in the state tree.`,
    args: {
      saltenv,
      prefix: scalarText
        .default('')
        .describe('List only the names that start with this text, such as `nginx`.'),
    },
    effect: 'pure',
    async run(args, context) {
      const prefix = args.prefix.replace(/^\/+|\/+$/g, '');
      const listed = await context.tree.list(environmentOf(context, args), prefix);
      return pick(listed, (name) => name.startsWith(prefix));
    },
  });

export const list_master = listing('files', ({ files }, wanted) => files.filter(wanted));
export const list_master_dirs = listing('folders', ({ folders }, wanted) => folders.filter(wanted));
export const list_master_symlinks = listing(
  'symbolic links, each with its target,',
  ({ links }, wanted) => new Dict([...links].filter(([name]) => wanted(name))),
);

export const list_states = defineFunction({
  summary: 'List the name of every SLS in the state tree.',
  args: { saltenv },
  effect: 'pure',
  run: (args, context) => listSls(context.tree, environmentOf(context, args)),
});

export const envs = defineFunction({
  summary: 'List the environments of the state tree.',
  args: {},
  effect: 'pure',
  run: async (_, { tree }) => [...(await tree.environments())],
});

export const hash_file = inEnvironment({
  summary:
    "Return a file's sum as `hsum`, with the config's `hash_type`, or empty text if there is no such file.",
  args: {
    path: scalarText.describe("The file's `salt://` or web address, or its path on the minion."),
    saltenv,
  },
  effect: 'reads-host',
  async run(args, context) {
    const { hash_type } = context.config;
    const file = await fetchSource(context, args.path);
    return file ? dict({ hsum: await hashFile(file.path, hash_type), hash_type }) : '';
  },
});

export const stat_file = inEnvironment({
  summary: "Return a file's mode, or None if there is no such file.",
  args: {
    path: scalarText.describe("The file's `salt://` address, or its path on the minion."),
    saltenv,
    octal: flag
      .default(true)
      .describe(
        'Return text such as `0644`. With False, return the number that stat(2) gives as `st_mode`.',
      ),
  },
  effect: 'reads-host',
  async run(args, context) {
    const file = await fetchSource(context, args.path);
    if (!file) return null;
    return args.octal ? modeText(file.mode) : constants.S_IFREG | file.mode;
  },
});
