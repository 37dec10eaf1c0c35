import * as z from 'zod';
import { mineTarget, type MineEntry } from '@brine/common/protocol/mine.ts';
import { BadTarget } from '@brine/common/targeting/compound.ts';
import { compileTarget, type Candidate, type Matcher } from '@brine/common/targeting/matcher.ts';
import { someOf } from '@brine/common/text/some-of.ts';
import { remembered } from '@brine/common/values/remember.ts';
import { Dict } from '@brine/common/values/value.ts';
import {
  approvedGrains,
  judge,
  viewOf,
  withinTime,
  type Reader,
} from '../../minions/candidates.ts';
import type { MineHead } from '../../store/mine.ts';
import type { Database } from '../../store/schema.ts';

/** Up to this length, a list or glob of ids cannot be slow. */
const SHORT_RULE = 1024;

/** Whether the reader may see an entry, or why that cannot be told. */
type Permission = boolean | string;

const storedRule = z.tuple([mineTarget, z.string()]);

/** An entry's `allow_tgt` as it is stored. Throws if it is malformed. */
export function ruleOf(allow: MineEntry['allow'], nodegroups: Dict): string | null {
  if (!allow) return null;
  compileTarget(allow.target, allow.type, { nodegroups });
  return JSON.stringify([allow.target, allow.type]);
}

/** Judges entries' `allow_tgt`. Many entries share a rule, so each is compiled once. */
export class Access {
  readonly #tests = new Map<string, Pick<Matcher, 'matches' | 'needs'> | BadTarget>();

  constructor(
    private readonly db: Database,
    private readonly nodegroups: Dict,
  ) {}

  /** The entries that `reader` may see. Those in doubt are withheld, and `warn` is told why. */
  async visible<Entry extends Pick<MineHead, 'minion' | 'allow'>>(
    entries: Entry[],
    reader: Reader,
    warn: (text: string) => void,
  ): Promise<Entry[]> {
    const rules = new Set<string>();
    for (const { allow } of entries) if (allow !== null) rules.add(allow);
    if (rules.size === 0) return entries;
    const permissions = await this.#judge(reader, rules);
    const doubts = new Map<string, string[]>();
    const allowed = entries.filter(({ minion, allow }) => {
      const permission = allow === null || permissions.get(allow);
      if (typeof permission === 'string') remembered(doubts, permission, () => []).push(minion);
      return permission === true;
    });
    for (const [reason, ids] of doubts)
      warn(`it is withheld for ${someOf(ids)}, as allow_tgt cannot be judged: ${reason}`);
    return allowed;
  }

  async #judge(reader: Reader, rules: Iterable<string>): Promise<Map<string, Permission>> {
    const views = new Map<string, Promise<Candidate | undefined>>();
    const permissions = new Map<string, Permission>();
    let approved: Promise<Dict> | undefined;
    for (const rule of rules) {
      try {
        const test = remembered(this.#tests, rule, () => this.#compile(rule));
        if (test instanceof BadTarget) throw test;
        const needed = [...test.needs].join(' and ');
        const view = await remembered(views, needed, () => viewOf(this.db, reader, test.needs));
        const verdict = view && judge(test.matches, view);
        permissions.set(rule, verdict ?? `the master has no ${needed} of ${reader.id}`);
        if (!view || !verdict || !test.needs.has('grains')) continue;
        const grains = await (approved ??= approvedGrains(this.db, view, reader.trusted));
        if (!judge(test.matches, { ...view, grains }))
          permissions.set(
            rule,
            `it matches by grains that 'brine-run pillar.approve ${reader.id}' has yet to approve`,
          );
      } catch (error) {
        if (!(error instanceof BadTarget)) throw error;
        // A rule that ran out of time must not cost every reader as much.
        this.#tests.set(rule, error);
        permissions.set(rule, error.message);
      }
    }
    return permissions;
  }

  #compile(rule: string): Pick<Matcher, 'matches' | 'needs'> {
    const [target, type] = storedRule.parse(JSON.parse(rule));
    const matcher = compileTarget(target, type, { nodegroups: this.nodegroups });
    if ((type === 'glob' || type === 'list') && rule.length <= SHORT_RULE) return matcher;
    return { ...matcher, matches: (minion) => withinTime(() => matcher.matches(minion)) };
  }
}
