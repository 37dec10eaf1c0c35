import { BrineError } from '@brine/common/errors/error.ts';
import { noEffect, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { takes } from '@brine/common/values/schema-types.ts';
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

export const moduleDoc: ModuleDoc = {
  summary: 'The tables, chains, rules and policies of the nftables firewall.',
  example: `
filter:
  nftables.table_present:
    - family: inet

input:
  nftables.chain_present:
    - family: inet
    - table_type: filter
    - hook: input
    - priority: 0

allow-ssh:
  nftables.append:
    - family: inet
    - chain: input
    - proto: tcp
    - dport: 22
    - jump: accept
    - save: True`,
  guide: 'applications.md#iptables-and-nftables',
  differences: [
    'A rule keeps its `icmpv6-type`, and a `proto` that has no port. Salt drops those parts, so its rule may accept everything. Brine does not remove the rule that Salt added.',
    'An unknown argument of a rule fails the state. Salt ignores it.',
    'A value that holds another option or a command fails the state. Salt runs it.',
    "To see whether a rule is there, Brine compares nft's own listing of it. Salt searches the chain for the rule's text, so it adds most rules again in each run, and takes part of a longer rule for the rule.",
    'A rule may have IPv6 addresses. In Salt it fails.',
    'With `save: True`, the file that nftables loads at boot includes the saved rules. On Debian, the rules that Salt saves are not loaded at boot.',
    'A path as `save` is written. Salt ignores the path.',
    'When a rule or policy is already set, `save` brings a stale file up to date, but never in a dry run. Salt does not save then.',
  ],
};

const tableArgs = {
  name: nftName.describe("The table's name, such as `filter`."),
  family: nftFamily,
};
const chainArgs = {
  ...tableArgs,
  table: nftTable,
  name: nftName.describe("The chain's name, such as `input`."),
};
const placeArgs = {
  ...chainArgs,
  name: scalarText.describe("Only a label, which the result's comment shows."),
  chain: nftName.describe('The chain, which must exist, such as `input`.'),
  save: takes(
    'True, False or a path',
    saveOption.describe(
      'Also saves the running rules of every family. True writes `/etc/nftables`, and has it loaded at boot. An absolute path only writes that file.',
    ),
  ),
};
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
  summary: 'Keep a rule in a chain. If it is missing, it is added at the end.',
  args: { position: noEffect, ...ruleArgs },
  check: async (args, context) => void requestFor(context, args),
  plan: (args, context) =>
    planAddition(new Nftables(context, args.family), 'append', requestFor(context, args)),
});

export const insert = defineState({
  summary:
    'Keep a rule in a chain. If it is missing, it is added at the top, or at `position`. A rule that is elsewhere in the chain is not moved.',
  args: {
    position: unlessBlank(whole).describe(
      "The handle of the rule to put this one before, as `nft --handle list ruleset` shows it. It is not a rule's number.",
    ),
    ...ruleArgs,
  },
  check: async (args, context) => void requestFor(context, args),
  plan(args, context) {
    const request = { ...requestFor(context, args), position: args.position };
    return planAddition(new Nftables(context, args.family), 'insert', request);
  },
});

const remove = defineState({
  summary: 'Keep a rule out of a chain, deleting every copy of it.',
  args: { position: noEffect, ...ruleArgs },
  differences: ['The state deletes the rule. In Salt it fails.'],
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
  summary: 'Create a table, unless it exists.',
  args: tableArgs,
  plan: (args, context) => planTable(context, args, true),
});

export const table_absent = defineState({
  summary: 'Keep a table absent, deleting its chains and rules with it.',
  args: tableArgs,
  plan: (args, context) => planTable(context, args, false),
});

export const chain_present = defineState({
  summary:
    'Keep a chain in a table. With a `hook` it is a base chain, which sees packets without a jump to it. The state fails if the chain exists with another type, hook or priority.',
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
  summary: 'Keep a chain out of a table, deleting its rules with it.',
  args: chainArgs,
  differences: ['The state deletes the chain. In Salt it fails.'],
  plan: (args, context) => planNoChain(new Nftables(context, args.family), args),
});

export const set_policy = defineState({
  summary: 'Keep the policy of a base chain, which is one with a hook.',
  args: {
    ...placeArgs,
    policy: nftPolicy,
    save_filename: scalarText
      .optional()
      .describe('With `save`, the file to write in place of the one that `save` means.'),
  },
  differences: ['If the policy is already set, the state reports no change. Salt reports one.'],
  plan(args, context) {
    const save = args.save && (args.save_filename ?? args.save);
    return planPolicy(new Nftables(context, args.family), { ...args, save });
  },
});

export const flush = defineState({
  summary:
    'Delete every rule of a chain or of a whole table, in each run that finds any. Policies stay as they are.',
  args: {
    ...placeArgs,
    chain: nftName
      .optional()
      .describe('The chain to empty. Unless given, every chain of the table is emptied.'),
    ignore_absence: flag
      .default(false)
      .describe('Succeeds if the table or chain does not exist. Otherwise that fails the state.'),
    save: noEffect,
  },
  differences: ['With no rules to delete, the state reports no change. Salt reports one.'],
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
