import { BrineError } from '@brine/common/errors/error.ts';
import { noEffect, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import { flag, scalarText, whole } from '@brine/common/values/schemas.ts';
import type { Context } from '../define/context.ts';
import { defineState, type Plan, type StateContext } from '../define/define-state.ts';
import { buildNftRule, nftPolicy, nftRuleParameters } from '../host/firewall/nftables-rule.ts';
import {
  hookParameters,
  nftFamily,
  nftName,
  Nftables,
  nftTable,
} from '../host/firewall/nftables.ts';
import { unlessBlank } from '../host/parameters.ts';
import {
  planAddition,
  planChain,
  planDeletion,
  planFlush,
  planNoChain,
  planPolicy,
  planStep,
  refuseBlanks,
  saveOption,
  type RuleRequest,
} from './firewall/plans.ts';

const tableArgs = { name: nftName, family: nftFamily };
const chainArgs = { ...tableArgs, table: nftTable };
const placeArgs = { ...chainArgs, name: scalarText, chain: nftName, save: saveOption };
const ruleArgs = { ...placeArgs, ...nftRuleParameters };

function requestFor(
  { declaration }: StateContext,
  args: Arguments<typeof ruleArgs>,
): RuleRequest<string> {
  const { name, table, chain, save } = args;
  refuseBlanks(declaration, Object.keys(nftRuleParameters));
  const rule = buildNftRule(args, args.family);
  if (!rule) throw new BrineError('Rule needs to be specified');
  return { name, table, chain, save, rule, shown: rule.replace(/(?<=ifname )"(\S+)"/g, '$1') };
}

export const append = defineState({
  summary: 'Keep a rule in a chain, adding it at the end.',
  args: { position: noEffect, ...ruleArgs },
  check: async (args, context) => void requestFor(context, args),
  plan: (args, context) =>
    planAddition(new Nftables(context, args.family), 'append', requestFor(context, args)),
});

export const insert = defineState({
  summary: 'Keep a rule in a chain, adding it at the top, or before the handle `position`.',
  args: { position: unlessBlank(whole), ...ruleArgs },
  check: async (args, context) => void requestFor(context, args),
  plan(args, context) {
    const request = { ...requestFor(context, args), position: args.position };
    return planAddition(new Nftables(context, args.family), 'insert', request);
  },
});

const remove = defineState({
  summary: 'Keep a rule out of a chain.',
  args: { position: noEffect, ...ruleArgs },
  check: async (args, context) => void requestFor(context, args),
  plan: (args, context) =>
    planDeletion(new Nftables(context, args.family), requestFor(context, args)),
});
export { remove as delete };

function planTable(
  context: Context,
  args: Arguments<typeof tableArgs>,
  wanted: boolean,
): Promise<Plan> {
  const { name, family } = args;
  const firewall = new Nftables(context, family);
  const table = `nftables table ${name}`;
  const outcome = `${wanted ? 'created in' : 'deleted from'} family ${family}`;
  return planStep(firewall, args, {
    already: `${table} ${wanted ? 'already exists in' : 'is already absent from'} family ${family}`,
    would: `${table} would be ${outcome}`,
    did: `${table} successfully ${outcome}`,
    failure: `Failed to ${wanted ? `create table ${name} for` : `delete table ${name} from`} family ${family}`,
    needed: async () => (await firewall.tables()).includes(name) !== wanted,
    act: () => (wanted ? firewall.addTable(name) : firewall.removeTable(name)),
  });
}

export const table_present = defineState({
  summary: 'Keep a table.',
  args: tableArgs,
  plan: (args, context) => planTable(context, args, true),
});

export const table_absent = defineState({
  summary: 'Keep a table, and all that it holds, away.',
  args: tableArgs,
  plan: (args, context) => planTable(context, args, false),
});

export const chain_present = defineState({
  summary: 'Keep a chain in a table. It fails if the chain has another type, hook or priority.',
  args: { ...chainArgs, ...hookParameters },
  plan(args, context) {
    const firewall = new Nftables(context, args.family);
    const would = `nftables chain ${args.name} would be created in table ${args.table} for family ${args.family}`;
    return planChain(
      firewall,
      args,
      would,
      (place) => firewall.addChain(place, args),
      (place) => firewall.checkHook(place, args),
    );
  },
});

export const chain_absent = defineState({
  summary: 'Keep a chain and its rules out of a table.',
  args: chainArgs,
  plan: (args, context) => planNoChain(new Nftables(context, args.family), args),
});

export const set_policy = defineState({
  summary: "Keep a base chain's default policy.",
  args: { ...placeArgs, policy: nftPolicy, save_filename: scalarText.optional() },
  plan(args, context) {
    const save = args.save && (args.save_filename ?? args.save);
    return planPolicy(new Nftables(context, args.family), { ...args, save });
  },
});

export const flush = defineState({
  summary: 'Keep a chain, or a whole table, empty of rules.',
  args: {
    ...placeArgs,
    chain: nftName.optional(),
    ignore_absence: flag.default(false),
    save: noEffect,
  },
  plan(args, context) {
    const { table, chain, family } = args;
    refuseBlanks(context.declaration, ['chain']);
    const firewall = new Nftables(context, family);
    return planFlush(firewall, args, 'nftables flush not performed in test mode.', async () => {
      const exists = chain
        ? await firewall.chain({ table, chain })
        : (await firewall.tables()).includes(table);
      if (exists || args.ignore_absence) return !exists;
      const [what, kind] = chain ? [`chain ${chain} in table`, 'chain'] : ['table', 'table'];
      throw new BrineError(
        `Failed to flush ${what} ${table} in family ${family}, ${kind} does not exist.`,
      );
    });
  },
});
