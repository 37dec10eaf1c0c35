import { noEffect } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { remembered } from '@brine/common/values/remember.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { flag, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { defineFunction } from '../../define/define-function.ts';
import { flagsFor } from '../../host/flags.ts';
import { parseAddress, withoutSecrets } from '../../host/git/address.ts';
import { GitConfig } from '../../host/git/config.ts';
import { Git, gitFolder, gitWord, localParameters } from '../../host/git/git.ts';
import { refNames, remoteRefs } from '../../host/git/repository.ts';
import { commaList, off, optionalName } from '../../host/parameters.ts';
import { fetcher } from '../../sources/fetch.ts';
import { reader, network, opts } from './in-repository.ts';

export * from './work.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    "Run git on a minion: inspect, clone and update repositories, and edit git's config. A git command that fails is an error.",
  example: `
brine '*' git.revision /srv/app short=True
brine '*' git.status /srv/app user=deploy`,
  guide: 'commands.md#git',
  differences: [
    "An HTTP(S) login reaches git only through its environment. Salt puts it in git's arguments and in `.git/config`.",
    'With `identity`, a host whose key has changed is refused. Salt accepts it.',
  ],
};

const rev = gitWord.default('HEAD').describe('The branch, tag or commit to look up.');
const local = { ...localParameters, ignore_retcode: noEffect };

export const current_branch = reader(
  'Return the name of the branch that is checked out, or `HEAD` if there is none.',
  {},
  (git) => git.run('rev-parse', '--abbrev-ref', 'HEAD'),
);

export const revision = reader(
  'Return the id of a revision.',
  { rev, short: off.describe('Return the abbreviated id.') },
  (git, args) => git.run('rev-parse', ...flagsFor({ '--short': args.short }), args.rev),
);

export const rev_parse = reader(
  'Run `git rev-parse`, and return its output.',
  {
    rev: gitWord
      .optional()
      .describe('The revision to look up. Leave it out for an option such as `--show-toplevel`.'),
    opts,
  },
  (git, args) => git.run('rev-parse', ...args.opts, ...(args.rev ? [args.rev] : [])),
);

export const describe = reader(
  "Return a revision's name relative to the nearest annotated tag, or its abbreviated id if there is no such tag.",
  { rev },
  (git, args) => git.run('describe', '--always', args.rev),
);

export const list_branches = reader(
  'List the names of the local branches.',
  { remote: off.describe('List the remote-tracking branches instead.') },
  (git, args) => refNames(git, args.remote ? 'remotes' : 'heads'),
);

export const list_tags = reader('List the names of the tags.', {}, (git) => refNames(git, 'tags'));

export const remotes = reader(
  'Return the `fetch` and `push` address of each remote.',
  { redact_auth: flag.default(true).describe('Hide any login in an HTTP(S) address.') },
  async (git, args) => {
    const found = new Map<string, Dict>();
    const rows = (await git.run('remote', '-v')).matchAll(/^(\S+)\t(.*) \((\w+)\)/gm);
    for (const [, name = '', url = '', use = ''] of rows)
      remembered(found, name, dict).set(use, args.redact_auth ? withoutSecrets(url) : url);
    return new Dict(found);
  },
);

export const clone = defineFunction({
  summary: 'Clone a repository.',
  args: {
    cwd: gitFolder.describe(
      'The absolute path of the new clone, or with `name` of the existing folder to make it in.',
    ),
    url: gitWord.describe('The address of the repository to clone.'),
    name: optionalName.describe("The name of the clone's folder within `cwd`."),
    opts,
    ...network,
  },
  effect: 'changes-host',
  async run(args, context) {
    const address = parseAddress(args.url, args);
    const git = await Git.open(context, args.name ? args.cwd : '/', args, {
      address,
      fetch: fetcher(context),
    });
    await git.connect('clone', ...args.opts, '--', address.url, args.name ?? args.cwd);
    return true;
  },
});

export const remote_refs = defineFunction({
  summary: 'Return the id of each ref of a remote repository, without cloning it.',
  args: {
    url: gitWord.describe('The address of the repository to ask.'),
    heads: off.describe('Limit the refs to branches, and to tags if `tags` is also True.'),
    tags: off.describe('Limit the refs to tags, and to branches if `heads` is also True.'),
    ...network,
  },
  effect: 'reads-host',
  async run(args, context) {
    const address = parseAddress(args.url, args);
    const git = await Git.open(context, '/', args, { address, fetch: fetcher(context) });
    return new Dict(
      await remoteRefs(git, address.url, flagsFor({ '--heads': args.heads, '--tags': args.tags })),
    );
  },
});

export const version = defineFunction({
  summary: 'Return the version of git, such as `2.39.5`.',
  args: { versioninfo: off.describe('Return it as a list of its parts.') },
  effect: 'reads-host',
  async run({ versioninfo }, context) {
    const [, , text = ''] = (await (await Git.open(context, '/', {})).run('--version')).split(' ');
    return versioninfo
      ? text.split('.').map((part) => (/^\d+$/.test(part) ? Number(part) : part))
      : text;
  },
});

const scope = {
  cwd: gitFolder
    .optional()
    .describe(
      'The absolute path of the repository whose config is meant. It is required unless `global` is True.',
    ),
  ...local,
  global: off.describe("Use the global config of `user`, rather than a repository's."),
};

export const config_get = defineFunction({
  summary: 'Return the value of a key in a git config, or None if it is not set.',
  args: {
    key: gitWord.describe('The key to read, such as `user.email`.'),
    ...scope,
    all: off.describe("Return a list of all the key's values, rather than the last one."),
  },
  effect: 'reads-host',
  async run(args, context) {
    const values = await (await GitConfig.open(context, args.cwd, args)).values(args.key);
    return args.all && values.length > 0 ? values : (values.at(-1) ?? null);
  },
});

export const config_get_regexp = defineFunction({
  summary: 'Return the keys of a git config that match a pattern, each with a list of its values.',
  args: {
    key: scalarText.describe('A regular expression for the keys, such as `^remote`.'),
    value_regex: scalarText
      .optional()
      .describe('A regular expression. Only the values that match it are returned.'),
    ...scope,
  },
  effect: 'reads-host',
  run: async (args, context) =>
    new Dict(
      await (await GitConfig.open(context, args.cwd, args)).matching(args.key, args.value_regex),
    ),
});

export const config_set = defineFunction({
  summary:
    'Set a key in a git config, in place of any old values, and return a list of its values.',
  args: {
    key: gitWord.describe('The key to set, such as `user.email`.'),
    value: scalarText.optional().describe("The key's one value."),
    multivar: takes(
      'list, or text with commas',
      commaList(scalarText)
        .default([])
        .describe('Several values for the key, if `value` is not given.'),
    ),
    ...scope,
  },
  effect: 'changes-host',
  async run(args, context) {
    const config = await GitConfig.open(context, args.cwd, args);
    await config.set(args.key, args.value === undefined ? args.multivar : [args.value]);
    return config.values(args.key);
  },
});
