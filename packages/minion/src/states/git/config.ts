import { str } from '@brine/common/values/repr.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { change, defineState, failed, unchanged } from '../../define/define-state.ts';
import { isFolder } from '../../host/files/status.ts';
import { withoutSecrets } from '../../host/git/address.ts';
import { GitConfig } from '../../host/git/config.ts';
import { gitFolder, gitWord, localParameters } from '../../host/git/git.ts';
import { commaList, off } from '../../host/parameters.ts';
import { planIfUnready } from './steps.ts';

const configArgs = {
  name: gitWord.describe('The key to set, such as `user.email`.'),
  repo: gitFolder
    .optional()
    .describe(
      'The absolute path of the repository whose config is meant. It is required unless `global` is True.',
    ),
  global: off.describe("Use the global config of `user`, rather than a repository's."),
  ...localParameters,
};

export const config_set = defineState({
  summary: 'Keep a key in a git config at one value or several.',
  args: {
    ...configArgs,
    value: scalarText.optional().describe("The key's one value. Give either this or `multivar`."),
    multivar: takes(
      'list, or text with commas',
      commaList(scalarText).optional().describe("All the key's values, in order."),
    ),
  },
  async plan(args, context) {
    const { name, value, multivar, repo } = args;
    if (value !== undefined && multivar)
      return failed("Only one of 'value' and 'multivar' is permitted");
    const wanted = value === undefined ? multivar : [value];
    if (!wanted?.length) return failed("One of 'value' and 'multivar' is required");
    const unready = await planIfUnready(args.user);
    if (unready) return unready;
    const config = await GitConfig.open(context, repo, args);
    const current = repo && !args.global && !isFolder(repo) ? [] : await config.values(name);
    const key = withoutSecrets(`${args.global ? 'Global key ' : ''}'${name}'`);
    const shown = withoutSecrets(multivar ? str(multivar) : `'${value}'`);
    if (str(current) === str(wanted)) return unchanged(`${key} is already set to ${shown}`);
    const old = current.length > 0 ? current.map(withoutSecrets) : null;
    const changes = dict({ old, new: wanted.map(withoutSecrets) });
    const step = `${old ? 'set to' : 'added as'} ${shown}`;
    const comments = { would: `${key} would be ${step}`, did: `${key} was ${step}` };
    return change(changes, comments, async () => {
      await config.set(name, wanted);
      return { changes: new Dict([[withoutSecrets(name), changes]]) };
    });
  },
});

export const config_unset = defineState({
  summary: 'Keep keys out of a git config.',
  args: {
    ...configArgs,
    value_regex: scalarText
      .optional()
      .describe('A regular expression. Only the values that match it are removed.'),
    all: off.describe(
      'Allow the removal of several values of one key. Otherwise that fails the state.',
    ),
    name: configArgs.name.describe(
      'The key to remove, or a regular expression that matches whole keys, such as `alias\\..*`.',
    ),
  },
  differences: [
    "Removing a key's last value succeeds. Salt raises an exception after removing it.",
  ],
  async plan(args, context) {
    const { name, value_regex } = args;
    const unready = await planIfUnready(args.user);
    if (unready) return unready;
    const config = await GitConfig.open(context, args.repo, args);
    const found = await config.matching(`^${name.replace(/^\^+|\$+$/g, '')}$`, value_regex);
    if (found.size === 0) return unchanged('No matching keys are set');
    const shown = Array.from(
      found,
      ([key, values]) => [withoutSecrets(key), values.map(withoutSecrets)] as const,
    );
    const several = shown
      .filter(([, values]) => values.length > 1)
      .map(([key, values]) => `${key} (${values.join(', ')})`);
    if (several.length > 0 && !args.all) {
      const what = value_regex
        ? 'Multiple values are matched by value_regex for the following keys'
        : 'Multivar(s) matched by the key expression';
      return failed(`${what} (set 'all' to True to force removal): ${several.join('; ')}`);
    }
    const comments = {
      would: `${found.size} key(s) would have value(s) unset`,
      did: 'Value(s) successfully unset',
    };
    return change(new Dict(shown), comments, async () => {
      for (const key of found.keys()) await config.unset(key, value_regex);
    });
  },
});
