import { noEffect } from '@brine/common/registry/bind-arguments.ts';
import { remembered } from '@brine/common/values/remember.ts';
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

const rev = gitWord.default('HEAD');
const local = { ...localParameters, ignore_retcode: noEffect };

export const current_branch = reader('The branch that is checked out, or `HEAD`.', {}, (git) =>
  git.run('rev-parse', '--abbrev-ref', 'HEAD'),
);

export const revision = reader('The id of a revision.', { rev, short: off }, (git, args) =>
  git.run('rev-parse', ...flagsFor({ '--short': args.short }), args.rev),
);

export const rev_parse = reader(
  'Run `git rev-parse`.',
  { rev: gitWord.optional(), opts },
  (git, args) => git.run('rev-parse', ...args.opts, ...(args.rev ? [args.rev] : [])),
);

export const describe = reader('A revision, named after the nearest tag.', { rev }, (git, args) =>
  git.run('describe', '--always', args.rev),
);

export const list_branches = reader(
  'The local branches, or the remote ones.',
  { remote: off },
  (git, args) => refNames(git, args.remote ? 'remotes' : 'heads'),
);

export const list_tags = reader('The tags.', {}, (git) => refNames(git, 'tags'));

export const remotes = reader(
  'The `fetch` and `push` address of each remote.',
  { redact_auth: flag.default(true) },
  async (git, args) => {
    const found = new Map<string, Dict>();
    const rows = (await git.run('remote', '-v')).matchAll(/^(\S+)\t(.*) \((\w+)\)/gm);
    for (const [, name = '', url = '', use = ''] of rows)
      remembered(found, name, dict).set(use, args.redact_auth ? withoutSecrets(url) : url);
    return new Dict(found);
  },
);

export const clone = defineFunction({
  summary: 'Clone `url` into `cwd`, or into `name` within it.',
  args: { cwd: gitFolder, url: gitWord, name: optionalName, opts, ...network },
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
  summary: "The id of each of a remote repository's refs.",
  args: { url: gitWord, heads: off, tags: off, ...network },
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
  summary: "Git's version, as text or with `versioninfo` as a list.",
  args: { versioninfo: off },
  effect: 'reads-host',
  async run({ versioninfo }, context) {
    const [, , text = ''] = (await (await Git.open(context, '/', {})).run('--version')).split(' ');
    return versioninfo
      ? text.split('.').map((part) => (/^\d+$/.test(part) ? Number(part) : part))
      : text;
  },
});

const scope = { cwd: gitFolder.optional(), ...local, global: off };

export const config_get = defineFunction({
  summary: "A key's value in a git config, or with `all` its values. None if it is not set.",
  args: { key: gitWord, ...scope, all: off },
  effect: 'reads-host',
  async run(args, context) {
    const values = await (await GitConfig.open(context, args.cwd, args)).values(args.key);
    return args.all && values.length > 0 ? values : (values.at(-1) ?? null);
  },
});

export const config_get_regexp = defineFunction({
  summary: 'The values of the keys of a git config that match a pattern.',
  args: { key: scalarText, value_regex: scalarText.optional(), ...scope },
  effect: 'reads-host',
  run: async (args, context) =>
    new Dict(
      await (await GitConfig.open(context, args.cwd, args)).matching(args.key, args.value_regex),
    ),
});

export const config_set = defineFunction({
  summary: 'Set a key in a git config, and give its values.',
  args: {
    key: gitWord,
    value: scalarText.optional(),
    multivar: commaList(scalarText).default([]),
    ...scope,
  },
  effect: 'changes-host',
  async run(args, context) {
    const config = await GitConfig.open(context, args.cwd, args);
    await config.set(args.key, args.value === undefined ? args.multivar : [args.value]);
    return config.values(args.key);
  },
});
