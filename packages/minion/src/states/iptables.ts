import { join } from 'node:path';
import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { noEffect, unsupported, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { scalarText, whole } from '@brine/common/values/schemas.ts';
import { defineState, type StateContext } from '../define/define-state.ts';
import { buildIptablesRule, iptablesRuleParameters } from '../host/firewall/iptables-rule.ts';
import {
  Iptables,
  iptablesFamily,
  iptablesName,
  iptablesTable,
} from '../host/firewall/iptables.ts';
import { unlessBlank } from '../host/parameters.ts';
import { StoredRecord } from '../host/stored-record.ts';
import {
  planAddition,
  planChain,
  planDeletion,
  planFlush,
  planNoChain,
  planPolicy,
  refuseBlanks,
  saveOption,
  type RuleRequest,
  type Step,
} from './firewall/plans.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'The rules, chains and policies of the iptables firewall, for IPv4 and IPv6.',
  example: `
allow-ssh:
  iptables.append:
    - chain: INPUT
    - proto: tcp
    - dport: 22
    - source: 10.0.0.0/8
    - jump: ACCEPT
    - save: True`,
  guide: 'applications.md#iptables-and-nftables',
  differences: [
    'A value that holds another option or a command fails the state. Salt runs it.',
    'A value is negated only by `!`, or by `not` and a space. Salt negates any value that starts with `not`, such as `notebook0`.',
    'A `family` other than `ipv4` or `ipv6` fails. Salt takes it for `ipv4`.',
    'When a rule or policy is already set, `save` brings a stale file up to date, but never in a dry run. Salt then saves only for rules, and in a dry run too.',
  ],
};

const tableArgs = {
  name: scalarText.describe("Only a label, which the result's comment shows."),
  table: iptablesTable,
  family: iptablesFamily,
};
const chainArgs = {
  ...tableArgs,
  name: iptablesName.describe('The name of a chain of your own, such as `web-in`.'),
};
const placeArgs = {
  ...tableArgs,
  chain: iptablesName.describe('The chain, such as `INPUT` or one of your own.'),
  save: takes(
    'True, False or a path',
    saveOption.describe(
      "Also saves all the family's running rules. True writes the system's file, such as `/etc/iptables/rules.v4`, and an absolute path writes that file.",
    ),
  ),
};
const ruleArgs = { ...placeArgs, rules: unsupported, ...iptablesRuleParameters };
const position = unlessBlank(whole);

function requestFor(
  { declaration }: StateContext,
  firewall: Iptables,
  action: '-A' | '-I' | '-D',
  args: Arguments<typeof ruleArgs> & { position?: string | number },
): RuleRequest<readonly string[]> {
  const { name, table, chain, save, position = '' } = args;
  refuseBlanks(declaration, Object.keys(iptablesRuleParameters));
  const { words, text } = buildIptablesRule(args);
  if (!text && !(action === '-D' && position)) throw new BrineError('Rule needs to be specified');
  const shown = firewall.describe(action, args, String(position), text);
  return { name, table, chain, save, rule: words, shown };
}

export const append = defineState({
  summary: 'Keep a rule in a chain. If it is missing, it is added at the end.',
  args: {
    position: scalarText
      .optional()
      .describe("Ignored, except in the result's comment. Use `iptables.insert` to place a rule."),
    ...ruleArgs,
  },
  check: async (args) => void buildIptablesRule(args),
  plan(args, context) {
    const firewall = new Iptables(context, args.family);
    return planAddition(firewall, 'append', requestFor(context, firewall, '-A', args));
  },
});

export const insert = defineState({
  summary:
    'Keep a rule in a chain. If it is missing, it is added at `position`. A rule that is elsewhere in the chain is not moved.',
  args: {
    position: position.describe(
      'Where the rule goes: 1, the top, unless given. A negative number counts from the end, so -1 is before the last rule.',
    ),
    ...ruleArgs,
  },
  check: async (args) => void buildIptablesRule(args),
  plan(args, context) {
    const firewall = new Iptables(context, args.family);
    const request = { ...requestFor(context, firewall, '-I', args), position: args.position };
    return planAddition(firewall, 'insert', request);
  },
});

/**
 * Once the rule at a position is deleted, the next takes its place. So the state remembers which rule
 * it found there, and from then on keeps that one out.
 */
function byPosition(
  { config }: StateContext,
  firewall: Iptables,
  args: Arguments<typeof placeArgs> & { position?: number },
): Pick<Step, 'needed' | 'act'> {
  const { name, family, table, chain, position: at = 0 } = args;
  const key = [name, family, table, chain, at];
  const record = new StoredRecord(join(config.data_dir, 'iptables'), key, z.string());
  let unwanted: string | undefined;
  return {
    async needed() {
      const rules = await firewall.rules(args);
      unwanted = record.read() ?? rules[at - 1];
      return rules.some((rule) => rule === unwanted);
    },
    async act() {
      await record.write(unwanted ?? '');
      const rules = [...(await firewall.rules(args)).entries()].reverse();
      for (const [index, rule] of rules)
        if (rule === unwanted) await firewall.removeAt(args, index + 1);
    },
  };
}

const remove = defineState({
  summary: 'Keep a rule out of a chain, deleting every copy of it.',
  args: {
    position: position.describe(
      'The number of the rule to delete, from 1, if no rule is described. The state remembers the rule that it first finds there, and from then on keeps that rule out.',
    ),
    ...ruleArgs,
  },
  differences: [
    'With both a rule and a `position`, the state deletes that rule, if it is there. Salt deletes whatever is at the position, in each run.',
    'With a `position` alone, the state keeps out the rule that it first found there. Salt deletes another rule in each run.',
  ],
  check: async (args) => void buildIptablesRule(args),
  plan(args, context) {
    const firewall = new Iptables(context, args.family);
    const request = requestFor(context, firewall, '-D', args);
    const isBare = request.rule.length === 0;
    return planDeletion(
      firewall,
      request,
      isBare ? byPosition(context, firewall, args) : undefined,
    );
  },
});
export { remove as delete };

export const chain_present = defineState({
  summary: 'Keep a chain of your own in a table.',
  args: chainArgs,
  plan(args, context) {
    const firewall = new Iptables(context, args.family);
    const would = `iptables ${args.name} chain in ${args.table} table needs to be set for ${args.family}`;
    return planChain(firewall, args, would, (place) => firewall.addChain(place));
  },
});

export const chain_absent = defineState({
  summary:
    'Keep a chain out of a table, deleting its rules with it. It fails, and the rules stay, if another rule jumps to the chain.',
  args: chainArgs,
  plan: (args, context) => planNoChain(new Iptables(context, args.family), args),
});

export const set_policy = defineState({
  summary: "Keep a built-in chain's policy, which decides the packets that no rule does.",
  args: {
    ...placeArgs,
    policy: iptablesName.describe('`ACCEPT` or `DROP`.'),
    chain: placeArgs.chain.describe('The built-in chain, such as `INPUT` or `FORWARD`.'),
  },
  plan: (args, context) => planPolicy(new Iptables(context, args.family), args),
});

export const flush = defineState({
  summary:
    'Delete every rule of a chain or of a whole table, in each run that finds any. Policies stay as they are.',
  args: {
    ...tableArgs,
    chain: iptablesName
      .optional()
      .describe('The chain to empty. Unless given, every chain of the table is emptied.'),
    save: noEffect,
  },
  differences: ['With no rules to delete, the state reports no change. Salt reports one.'],
  plan(args, context) {
    const { name, table, family } = args;
    refuseBlanks(context.declaration, ['chain']);
    const would = `iptables rules in ${name} table ${table} chain ${family} family needs to be flushed`;
    return planFlush(new Iptables(context, family), args, would);
  },
});
