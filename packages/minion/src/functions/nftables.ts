import { BrineError } from '@brine/common/errors/error.ts';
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

const { reader, writer } = functionsOf(
  { family: nftFamily },
  (context, { family }) => new Nftables(context, family),
);

const place = { table: nftTable, chain: nftName };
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
  summary: 'The text of a rule, from the arguments of `nftables.append`. `full` gives the command.',
  args: {
    table: nftName.optional(),
    chain: nftName.optional(),
    command: nftName.optional(),
    position,
    full: flag.default(false),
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

export const get_rules = reader("The listing of each of a family's tables.", {}, async (nft) =>
  Promise.all((await nft.tables()).map(async (table) => (await nft.listTable(table)).trimEnd())),
);

export const check_table = reader(
  'Whether there is such a table.',
  { table: nftName },
  async (nft, { table }) => existence(tableIn(nft, table), (await nft.tables()).includes(table)),
);

export const check_chain = reader('Whether a table has a chain.', place, async (nft, args) =>
  existence(`Chain ${chainIn(nft, args)}`, (await nft.chain(args)) !== undefined),
);

export const check = reader(
  'Whether a chain has a rule.',
  { ...place, rule: nftRuleText },
  async (nft, args) =>
    existence(`Rule ${args.rule} in chain ${chainIn(nft, args)}`, await nft.has(args, args.rule)),
);

export const get_policy = reader(
  "A base chain's default policy.",
  place,
  async (nft, args) => (await nft.chain(args))?.policy ?? null,
);

export const set_policy = writer(
  "Set a base chain's default policy.",
  { ...place, policy: nftPolicy },
  (nft, args) => nft.setPolicy(args, args.policy).then(() => true),
);

export const new_table = writer('Make a table.', { table: nftName }, (nft, { table }) =>
  done(nft.addTable(table), `${tableIn(nft, table)} created`),
);

export const delete_table = writer(
  'Delete a table and all that it holds.',
  { table: nftName },
  (nft, { table }) => done(nft.removeTable(table), `${tableIn(nft, table)} deleted`),
);

export const new_chain = writer(
  'Make a chain. With a type, a hook and a priority it is a base chain.',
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
  'Add a rule at the end of a chain.',
  { ...place, rule: nftRuleText },
  (nft, args) => add(nft, 'append', args),
);

export const insert = writer(
  'Add a rule at the top of a chain, or before the handle `position`.',
  { ...place, position, rule: nftRuleText },
  (nft, args) => add(nft, 'insert', args),
);

const remove = writer(
  'Delete a rule, or the one whose handle is `position`.',
  { ...place, position, rule: unlessBlank(nftRuleText) },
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
  { ...place, chain: unlessBlank(nftName) },
  (nft, { table, chain }) => {
    const from = chain
      ? `chain ${chainIn(nft, { table, chain })}`
      : `table ${table} in family ${nft.family}`;
    return done(nft.flush(table, chain), `Flushed rules from ${from}.`);
  },
);

export const save = writer(
  'Write the running rules of every family to /etc/nftables, or to `filename`.',
  { filename: optionalName },
  async (nft, { filename }) => {
    const snapshot = await nft.snapshot(filename);
    await writeSnapshot(snapshot);
    return snapshot.text;
  },
);
