import { join } from 'node:path';
import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { noEffect, unsupported, type Arguments } from '@brine/common/registry/bind-arguments.ts';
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

const tableArgs = { name: scalarText, table: iptablesTable, family: iptablesFamily };
const chainArgs = { ...tableArgs, name: iptablesName };
const placeArgs = { ...tableArgs, chain: iptablesName, save: saveOption };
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
  summary:
    'Keep a rule in a chain, adding it at the end. Any other argument is an iptables option.',
  args: { position: scalarText.optional(), ...ruleArgs },
  check: async (args) => void buildIptablesRule(args),
  plan(args, context) {
    const firewall = new Iptables(context, args.family);
    return planAddition(firewall, 'append', requestFor(context, firewall, '-A', args));
  },
});

export const insert = defineState({
  summary: 'Keep a rule in a chain, adding it at `position`. A negative one counts from the end.',
  args: { position, ...ruleArgs },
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
  summary:
    'Keep a rule out of a chain. With `position` and no rule, that is the rule that was first found there.',
  args: { position, ...ruleArgs },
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
  summary: 'Keep a chain in a table.',
  args: chainArgs,
  plan(args, context) {
    const firewall = new Iptables(context, args.family);
    const would = `iptables ${args.name} chain in ${args.table} table needs to be set for ${args.family}`;
    return planChain(firewall, args, would, (place) => firewall.addChain(place));
  },
});

export const chain_absent = defineState({
  summary: 'Keep a chain and its rules out of a table.',
  args: chainArgs,
  plan: (args, context) => planNoChain(new Iptables(context, args.family), args),
});

export const set_policy = defineState({
  summary: "Keep a built-in chain's default policy.",
  args: { ...placeArgs, policy: iptablesName },
  plan: (args, context) => planPolicy(new Iptables(context, args.family), args),
});

export const flush = defineState({
  summary: 'Keep a chain, or a whole table, empty of rules.',
  args: { ...tableArgs, chain: iptablesName.optional(), save: noEffect },
  plan(args, context) {
    const { name, table, family } = args;
    refuseBlanks(context.declaration, ['chain']);
    const would = `iptables rules in ${name} table ${table} chain ${family} family needs to be flushed`;
    return planFlush(new Iptables(context, family), args, would);
  },
});
