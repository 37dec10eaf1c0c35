import { BrineError } from '@brine/common/errors/error.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { flag, scalarText, whole } from '@brine/common/values/schemas.ts';
import { defineFunction } from '../define/define-function.ts';
import { functionsOf } from '../define/functions-of.ts';
import { splitWords } from '../host/command.ts';
import { buildIptablesRule, iptablesRuleParameters } from '../host/firewall/iptables-rule.ts';
import {
  Iptables,
  iptablesFamily,
  iptablesName,
  iptablesTable,
} from '../host/firewall/iptables.ts';
import { writeSnapshot } from '../host/firewall/saved.ts';
import { optionalName, unlessBlank } from '../host/parameters.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    'Read and change the running iptables firewall. A change lasts until the next boot unless it is saved.',
  example: `
brine '*' iptables.append filter INPUT rule='-p tcp --dport 22 -j ACCEPT'
brine '*' iptables.get_policy filter INPUT
brine '*' iptables.save`,
  guide: 'applications.md#iptables-and-nftables',
  differences: [
    "If iptables fails, the function fails and gives the reason. Salt returns the error's text, False or nothing.",
  ],
};

const family = iptablesFamily;
const place = {
  table: iptablesTable,
  chain: iptablesName.describe('The chain, such as `INPUT` or one of your own.'),
};
const rule = scalarText
  .transform(splitWords)
  .describe(
    "The rule as iptables takes it after the chain's name, such as `-p tcp --dport 22 -j ACCEPT`.",
  );

const { reader, writer } = functionsOf(
  { family },
  (context, args) => new Iptables(context, args.family),
);

export const version = reader('The version of iptables.', {}, (firewall) => firewall.version());

export const build_rule = defineFunction({
  summary:
    'The text of a rule, built from the arguments that the state `iptables.append` takes. It changes nothing.',
  args: {
    table: iptablesTable.describe('With `full`, the table that the command names.'),
    chain: iptablesName.optional().describe('With `full`, the chain that the command names.'),
    command: iptablesName
      .optional()
      .describe('With `full`, the action without its dashes, such as `A` or `insert`.'),
    position: scalarText
      .default('')
      .describe("With `full`, a rule's number to put after the chain."),
    full: flag
      .default(false)
      .describe('Returns the whole command line. This needs `chain` and `command`.'),
    family,
    ...iptablesRuleParameters,
  },
  effect: 'reads-host',
  run(args, context) {
    const { table, chain, command, position } = args;
    const { text } = buildIptablesRule(args);
    if (!args.full) return text;
    if (!chain || !command)
      throw new BrineError('with full, chain and command need to be specified');
    const action = command.length === 1 ? `-${command}` : `--${command}`;
    return new Iptables(context, args.family).describe(action, { table, chain }, position, text);
  },
});

export const check = reader('Whether a chain has a rule.', { ...place, rule }, (firewall, args) =>
  firewall.has(args, args.rule),
);

export const check_chain = reader(
  'Whether a table has a chain.',
  place,
  async (firewall, args) => (await firewall.chain(args)) !== undefined,
);

export const get_policy = reader(
  "A built-in chain's policy, such as `ACCEPT`. It is `-` for a chain of your own, and None if there is no such chain.",
  place,
  async (firewall, args) => {
    const chain = await firewall.chain(args);
    return chain ? (chain.policy ?? '-') : null;
  },
);

export const set_policy = writer(
  "Set a built-in chain's policy, which decides the packets that no rule does. Returns empty text.",
  { ...place, policy: iptablesName.describe('`ACCEPT` or `DROP`.') },
  (firewall, args) => firewall.setPolicy(args, args.policy).then(() => ''),
);

export const new_chain = writer(
  'Create a chain. It fails if the chain exists.',
  place,
  (firewall, args) => firewall.addChain(args).then(() => true),
);

export const delete_chain = writer('Delete an empty chain.', place, (firewall, args) =>
  firewall.removeEmptyChain(args).then(() => true),
);

export const append = writer(
  'Add a rule at the end of a chain. Returns True, or False if the chain already has the rule.',
  { ...place, rule },
  async (firewall, args) =>
    !(await firewall.has(args, args.rule)) && firewall.append(args, args.rule).then(() => true),
);

export const insert = writer(
  'Add a rule at a position in a chain. Returns empty text, or False if the chain already has the rule.',
  {
    ...place,
    position: whole.describe(
      'Where the rule goes, with 1 for the top. A negative number counts from the end, so -1 is before the last rule.',
    ),
    rule,
  },
  async (firewall, args) =>
    !(await firewall.has(args, args.rule)) &&
    firewall.insert(args, args.rule, args.position).then(() => ''),
);

const remove = writer(
  'Delete every copy of a rule, or the rule at a position. Returns empty text.',
  {
    ...place,
    position: unlessBlank(whole).describe(
      'The number of the rule to delete, from 1. Give either this or `rule`.',
    ),
    rule: unlessBlank(rule).describe('The rule to delete, such as `-p tcp --dport 22 -j ACCEPT`.'),
  },
  async (firewall, args) => {
    if (args.rule && !args.position) await firewall.remove(args, args.rule);
    else if (args.position && !args.rule) await firewall.removeAt(args, args.position);
    else throw new BrineError('Only specify a position or a rule, not both');
    return '';
  },
);
export { remove as delete };

export const flush = writer(
  'Delete the rules of a chain, or of a whole table.',
  {
    ...place,
    chain: unlessBlank(iptablesName).describe(
      'The chain to empty. Unless given, every chain of the table is emptied.',
    ),
  },
  (firewall, { table, chain }) => firewall.flush(table, chain).then(() => ''),
);

export const save = writer(
  "Write the family's running rules to a file, without the lines that the setting `iptables.save_filters` matches.",
  {
    filename: optionalName.describe(
      "The file to write. Unless given, it is the system's own, such as `/etc/iptables/rules.v4` on Debian.",
    ),
  },
  async (firewall, { filename }) => writeSnapshot(await firewall.snapshot(filename)),
);
