import { BrineError } from '@brine/common/errors/error.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { flag, whole } from '@brine/common/values/schemas.ts';
import { dict, type Dict } from '@brine/common/values/value.ts';
import { defineFunction } from '../define/define-function.ts';
import { functionsOf } from '../define/functions-of.ts';
import type { Place } from '../host/firewall/firewall.ts';
import {
  buildNftRule,
  nftPolicy,
  nftRuleParameters,
  nftRuleText,
} from '../host/firewall/nftables-rule.ts';
import {
  hookParameters,
  kernelFamily,
  nftFamily,
  nftName,
  Nftables,
  nftTable,
} from '../host/firewall/nftables.ts';
import { writeSnapshot } from '../host/firewall/saved.ts';
import { optionalName, unlessBlank } from '../host/parameters.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    'Read and change the running nftables firewall. A change lasts until the next boot unless it is saved. Most of these functions return a mapping, whose `result` is the answer and whose `comment` explains it.',
  example: `
brine '*' nftables.get_rules family=inet
brine '*' nftables.append filter input rule='tcp dport 22 accept' family=inet
brine '*' nftables.save`,
  guide: 'applications.md#iptables-and-nftables',
  differences: [
    "If nft fails, the function fails and gives the reason. Salt returns the error's text, False or nothing.",
  ],
};

const { reader, writer } = functionsOf(
  { family: nftFamily },
  (context, { family }) => new Nftables(context, family),
);

const place = { table: nftTable, chain: nftName.describe("The chain's name, such as `input`.") };
const position = unlessBlank(whole);

const answer = (result: boolean, comment: string): Dict => dict({ comment, result });
const existence = (subject: string, exists: boolean): Dict =>
  answer(exists, `${subject} ${exists ? 'exists' : 'does not exist'}`);
const done = (work: Promise<void>, comment: string): Promise<Dict> =>
  work.then(() => answer(true, comment));

const tableIn = ({ family }: Nftables, table: string): string =>
  `Table ${table} in family ${family}`;
const chainIn = ({ family }: Nftables, { table, chain }: Place): string =>
  `${chain} in table ${table} in family ${family}`;

export const version = reader('The version of nft.', {}, (nft) => nft.version());

export const build_rule = defineFunction({
  summary:
    'Build the text of a rule from the arguments that the state `nftables.append` takes, and return it as `rule`. It changes nothing.',
  args: {
    table: nftName.optional().describe('With `full`, the table that the command names.'),
    chain: nftName.optional().describe('With `full`, the chain that the command names.'),
    command: nftName.optional().describe('With `full`, the action, such as `add` or `insert`.'),
    position: position.describe(
      'With `full`, the handle of the rule that the command names as its position.',
    ),
    full: flag
      .default(false)
      .describe('Builds the whole command line. This needs `table`, `chain` and `command`.'),
    family: nftFamily,
    ...nftRuleParameters,
  },
  effect: 'pure',
  run(args) {
    const { full, table, chain, command, family } = args;
    if (full && !(table && chain && command))
      throw new BrineError('with full, table, chain and command need to be specified');
    const before = args.position ? `position ${args.position} ` : '';
    const start = full
      ? `nft ${command} rule ${kernelFamily(family)} ${table} ${chain} ${before}`
      : '';
    return dict({
      comment: 'Successfully built rule',
      rule: start + buildNftRule(args, family),
      result: true,
    });
  },
});

export const get_rules = reader(
  "A family's tables as nft prints them, in a list with one text for each table.",
  {},
  async (nft) =>
    Promise.all((await nft.tables()).map(async (table) => (await nft.listTable(table)).trimEnd())),
);

export const check_table = reader(
  'Whether a table exists, as `result`.',
  { table: nftName.describe('The table to look for, such as `filter`.') },
  async (nft, { table }) => existence(tableIn(nft, table), (await nft.tables()).includes(table)),
);

export const check_chain = reader(
  'Whether a table has a chain, as `result`.',
  place,
  async (nft, args) =>
    existence(`Chain ${chainIn(nft, args)}`, (await nft.chain(args)) !== undefined),
);

export const check = reader(
  'Whether a chain has a rule, as `result`.',
  { ...place, rule: nftRuleText },
  async (nft, args) =>
    existence(`Rule ${args.rule} in chain ${chainIn(nft, args)}`, await nft.has(args, args.rule)),
);

export const get_policy = reader(
  "A base chain's policy, `accept` or `drop`. It is None if there is no such chain, or it has no hook.",
  place,
  async (nft, args) => (await nft.chain(args))?.policy ?? null,
);

export const set_policy = writer(
  'Set the policy of a base chain, which is one with a hook. Returns True.',
  { ...place, policy: nftPolicy },
  (nft, args) => nft.setPolicy(args, args.policy).then(() => true),
);

export const new_table = writer(
  'Create a table. It fails if the table exists.',
  { table: nftName.describe("The new table's name, such as `filter`.") },
  (nft, { table }) => done(nft.addTable(table), `${tableIn(nft, table)} created`),
);

export const delete_table = writer(
  'Delete a table and all that it holds.',
  { table: nftName.describe('The table to delete, such as `filter`.') },
  (nft, { table }) => done(nft.removeTable(table), `${tableIn(nft, table)} deleted`),
);

export const new_chain = writer(
  'Create a chain. With a `hook` it is a base chain, which sees packets without a jump to it.',
  { ...place, ...hookParameters },
  (nft, args) => done(nft.addChain(args, args), `Chain ${chainIn(nft, args)} created`),
);

export const delete_chain = writer('Delete a chain and its rules.', place, (nft, args) =>
  done(nft.removeChain(args), `Chain ${chainIn(nft, args)} deleted`),
);

async function add(
  nft: Nftables,
  how: 'append' | 'insert',
  args: Place & { rule: string; position?: number },
): Promise<Dict> {
  const { rule } = args;
  const where = `chain ${chainIn(nft, args)}`;
  if (await nft.has(args, rule)) return answer(false, `Rule ${rule} ${where} already exists`);
  return done(nft[how](args, rule, args.position), `Added rule "${rule}" ${where}.`);
}

export const append = writer(
  'Add a rule at the end of a chain. The `result` is False if the chain already has the rule.',
  { ...place, rule: nftRuleText },
  (nft, args) => add(nft, 'append', args),
);

export const insert = writer(
  'Add a rule at the top of a chain, or at `position`. The `result` is False if the chain already has the rule.',
  {
    ...place,
    position: position.describe(
      'The handle of the rule to put this one before, as `nft --handle list ruleset` shows it.',
    ),
    rule: nftRuleText,
  },
  (nft, args) => add(nft, 'insert', args),
);

const remove = writer(
  'Delete every copy of a rule, or the rule that has a handle. The `result` is False if the chain lacks `rule`.',
  {
    ...place,
    position: position.describe(
      'The handle of the rule to delete, as `nft --handle list ruleset` shows it. Give either this or `rule`.',
    ),
    rule: unlessBlank(nftRuleText).describe('The rule to delete, such as `tcp dport 22 accept`.'),
  },
  async (nft, args) => {
    const { rule, position: handle } = args;
    const where = `chain ${chainIn(nft, args)}`;
    const deleted = `Deleted rule "${rule ?? handle}" in ${where}.`;
    if (handle && !rule) return done(nft.removeAt(args, handle), deleted);
    if (handle || !rule) throw new BrineError('Only specify a position or a rule, not both');
    if (!(await nft.has(args, rule))) return existence(`Rule ${rule} ${where}`, false);
    return done(nft.remove(args, rule), deleted);
  },
);
export { remove as delete };

export const flush = writer(
  'Delete the rules of a chain, or of a whole table.',
  {
    ...place,
    chain: unlessBlank(nftName).describe(
      'The chain to empty. Unless given, every chain of the table is emptied.',
    ),
  },
  (nft, { table, chain }) => {
    const from = chain
      ? `chain ${chainIn(nft, { table, chain })}`
      : `table ${table} in family ${nft.family}`;
    return done(nft.flush(table, chain), `Flushed rules from ${from}.`);
  },
);

export const save = writer(
  "Write the running rules of every family to a file, whatever `family` is. Returns the file's text.",
  {
    filename: optionalName.describe(
      'The file to write. Unless given, it is `/etc/nftables`, which is then also loaded at boot. In a folder, the file is `salt-all-in-one.nft`.',
    ),
  },
  async (nft, { filename }) => {
    const snapshot = await nft.snapshot(filename);
    await writeSnapshot(snapshot);
    return snapshot.text;
  },
);
