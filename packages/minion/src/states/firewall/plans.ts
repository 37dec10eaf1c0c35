import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { flag } from '@brine/common/values/schemas.ts';
import { Dict, dict, truthy } from '@brine/common/values/value.ts';
import { changeWithoutPreview, unchanged, type Plan } from '../../define/define-state.ts';
import type { Firewall, Place } from '../../host/firewall/firewall.ts';
import { isSaved, writeSnapshot } from '../../host/firewall/saved.ts';
import { attempt, planOrPend, type Comments } from '../pending.ts';

export const saveOption = z
  .union([flag, z.string().startsWith('/')], 'expected True, False or an absolute path')
  .default(false);

/** These parts of a rule mean something without a value. */
const FLAGS = ['comment', 'counter', 'set'];

/** Rejects a part that a template left empty: dropping it would widen the rule. */
export function refuseBlanks(declaration: Dict, parts: readonly string[]): void {
  for (const key of parts.filter((part) => !FLAGS.includes(part))) {
    const value = declaration.get(key);
    if (value !== undefined && value !== 0 && !truthy(value))
      throw new BrineError(`${key} has no value`);
  }
}

interface Subject {
  readonly name: string;
  readonly save?: boolean | string;
}

export interface Step extends Comments {
  readonly already: string;
  /** Takes the place of `did` when the rules were saved too. */
  readonly saved?: (report: string) => string;
  needed(): Promise<boolean>;
  act(): Promise<void>;
}

/** One change to a firewall, and the saving of its rules. */
export function planStep(
  firewall: Firewall<never>,
  { name, save }: Subject,
  step: Step,
): Promise<Plan> {
  const path = typeof save === 'string' ? save : undefined;
  return planOrPend(step.would, async () => {
    if (await step.needed()) {
      return attempt(dict({ locale: name }), step, async () => {
        await step.act();
        if (!save) return undefined;
        const report = await writeSnapshot(await firewall.snapshot(path));
        return step.saved?.(report);
      });
    }
    const running = save ? await firewall.snapshot(path) : undefined;
    if (!running || isSaved(running)) return unchanged(step.already);
    // As in Salt, bringing the file up to date does not count as a change.
    const comments = {
      would: step.already,
      did: `${step.already}\nSaved the rules to ${running.path}`,
    };
    const saving = changeWithoutPreview(new Dict(), comments, () => writeSnapshot(running));
    return { ...saving, predict: () => ({ result: true }) };
  });
}

export interface RuleRequest<Rule> extends Subject, Place {
  readonly rule: Rule;
  /** How comments show it. */
  readonly shown: string;
  readonly position?: number;
}

function savedComment(
  { tool, family }: Firewall<never>,
  verb: string,
  { name, shown }: RuleRequest<unknown>,
): Step['saved'] {
  return (report) =>
    tool === 'iptables'
      ? `${verb} and saved iptables rule ${name} for ${family}\n${shown}\n${report}`
      : `${verb} and Saved nftables rule for ${name} to: ${shown} for ${family}`;
}

export function planAddition<Rule>(
  firewall: Firewall<Rule>,
  how: 'append' | 'insert',
  request: RuleRequest<Rule>,
): Promise<Plan> {
  const { tool, family } = firewall;
  const { name, rule, shown, position } = request;
  const subject = `${tool} rule for ${name}`;
  const detail = how === 'append' ? `(${shown}) for ${family}` : `for ${family} (${shown})`;
  return planStep(firewall, request, {
    already: `${subject} already set ${detail}`,
    would: `${subject} needs to be set ${detail}`,
    did: `Set ${subject} to: ${shown} for ${family}`,
    saved: savedComment(firewall, 'Set', request),
    failure: `Failed to set ${subject}.\nAttempted rule was ${shown} for ${family}`,
    needed: async () => !(await firewall.has(request, rule)),
    act: () => firewall[how](request, rule, position),
  });
}

/** A rule is deleted wherever it is, unless `how` has another way to find it. */
export function planDeletion<Rule>(
  firewall: Firewall<Rule>,
  request: RuleRequest<Rule>,
  how?: Pick<Step, 'needed' | 'act'>,
): Promise<Plan> {
  const { name, rule, shown } = request;
  const subject = `${firewall.tool} rule for ${name}`;
  const detail = `for ${firewall.family} (${shown})`;
  return planStep(firewall, request, {
    already: `${subject} already absent ${detail}`,
    would: `${subject} needs to be deleted ${detail}`,
    did: `Delete ${subject} ${shown}`,
    saved: savedComment(firewall, 'Deleted', request),
    failure: `Failed to delete ${subject}.\nAttempted rule was ${shown}`,
    needed: () => firewall.has(request, rule),
    act: () => firewall.remove(request, rule),
    ...how,
  });
}

export function planPolicy(
  firewall: Firewall<never>,
  request: Subject & Place & { readonly policy: string },
): Promise<Plan> {
  const { tool, family } = firewall;
  const { table, chain, policy } = request;
  const subject = `${tool} default policy for chain ${chain} on table ${table} for ${family}`;
  const outcome = `default policy for ${chain} to ${policy} family ${family}`;
  return planStep(firewall, request, {
    already: `${subject} already set to ${policy}`,
    would: `${subject} needs to be set to ${policy}`,
    did: `Set ${outcome}`,
    saved: () => `Set and saved ${outcome}`,
    failure: `Failed to set ${tool} default policy`,
    needed: async () =>
      (await firewall.chain(request))?.policy?.toLowerCase() !== policy.toLowerCase(),
    act: () => firewall.setPolicy(request, policy),
  });
}

export function planFlush(
  firewall: Firewall<never>,
  { name, table, chain }: { name: string; table: string; chain?: string },
  would: string,
  isAbsent?: () => Promise<boolean>,
): Promise<Plan> {
  const { tool, family } = firewall;
  const rules = `${tool} rules in ${table} table ${chain ?? ''} chain ${family} family`;
  const step: Step = {
    already: `There are no ${rules}`,
    would,
    did: `Flush ${rules}`,
    failure: `Failed to flush ${tool} rules`,
    needed: async () => !(await isAbsent?.()) && (await firewall.countRules(table, chain)) > 0,
    act: () => firewall.flush(table, chain),
  };
  return planStep(firewall, { name }, step);
}

interface ChainRequest {
  readonly name: string;
  readonly table: string;
}

export function planChain(
  firewall: Firewall<never>,
  request: ChainRequest,
  would: string,
  add: (place: Place) => Promise<void>,
  check?: (place: Place) => Promise<void>,
): Promise<Plan> {
  const { tool, family } = firewall;
  const { name, table } = request;
  const place = { table, chain: name };
  return planStep(firewall, request, {
    already: `${tool} ${name} chain is already exist in ${table} table for ${family}`,
    would,
    did: `${tool} ${name} chain in ${table} table create success for ${family}`,
    failure: `Failed to create ${name} chain in ${table} table for ${family}`,
    async needed() {
      await check?.(place);
      return !(await firewall.chain(place));
    },
    act: () => add(place),
  });
}

export function planNoChain(firewall: Firewall<never>, request: ChainRequest): Promise<Plan> {
  const { tool, family } = firewall;
  const { name, table } = request;
  const place = { table, chain: name };
  return planStep(firewall, request, {
    already: `${tool} ${name} chain is already absent in ${table} table for ${family}`,
    would: `${tool} ${name} chain in ${table} table needs to be removed ${family}`,
    did: `${tool} ${name} chain in ${table} table delete success for ${family}`,
    failure: `Failed to delete ${name} chain in ${table} table for ${family}`,
    needed: async () => (await firewall.chain(place)) !== undefined,
    act: () => firewall.removeChain(place),
  });
}
