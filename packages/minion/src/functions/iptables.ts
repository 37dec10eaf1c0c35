import { BrineError } from '@brine/common/errors/error.ts';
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

const family = iptablesFamily;
const place = { table: iptablesTable, chain: iptablesName };
const rule = scalarText.transform(splitWords);

const { reader, writer } = functionsOf(
  { family },
  (context, args) => new Iptables(context, args.family),
);

export const version = reader('The version of iptables.', {}, (firewall) => firewall.version());

export const build_rule = defineFunction({
  summary: 'The text of a rule, from the arguments of `iptables.append`. `full` gives the command.',
  args: {
    table: iptablesTable,
    chain: iptablesName.optional(),
    command: iptablesName.optional(),
    position: scalarText.default(''),
    full: flag.default(false),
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

export const get_policy = reader("A chain's default policy.", place, async (firewall, args) => {
  const chain = await firewall.chain(args);
  return chain ? (chain.policy ?? '-') : null;
});

export const set_policy = writer(
  "Set a chain's default policy.",
  { ...place, policy: iptablesName },
  (firewall, args) => firewall.setPolicy(args, args.policy).then(() => ''),
);

export const new_chain = writer('Make a chain.', place, (firewall, args) =>
  firewall.addChain(args).then(() => true),
);

export const delete_chain = writer('Delete an empty chain.', place, (firewall, args) =>
  firewall.removeEmptyChain(args).then(() => true),
);

export const append = writer(
  'Add a rule at the end of a chain. False if it is there already.',
  { ...place, rule },
  async (firewall, args) =>
    !(await firewall.has(args, args.rule)) && firewall.append(args, args.rule).then(() => true),
);

export const insert = writer(
  'Add a rule at a position. False if it is there already.',
  { ...place, position: whole, rule },
  async (firewall, args) =>
    !(await firewall.has(args, args.rule)) &&
    firewall.insert(args, args.rule, args.position).then(() => ''),
);

const remove = writer(
  'Delete a rule, or the one at a position.',
  { ...place, position: unlessBlank(whole), rule: unlessBlank(rule) },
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
  { ...place, chain: unlessBlank(iptablesName) },
  (firewall, { table, chain }) => firewall.flush(table, chain).then(() => ''),
);

export const save = writer(
  'Write the running rules to the file that the system loads at boot, or to `filename`.',
  { filename: optionalName },
  async (firewall, { filename }) => writeSnapshot(await firewall.snapshot(filename)),
);
