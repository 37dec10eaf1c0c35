import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { compileTarget } from '@brine/common/targeting/matcher.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { dict } from '@brine/common/values/value.ts';
import { UNJUDGED } from '../client/answers.ts';
import { select } from '../minions/targets.ts';
import { acceptedIds } from '../store/keys.ts';
import { defineRunner } from './define.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Ask the master whether a target selects a minion. No minion is contacted.',
  example: `
brine-run match.compound_matches 'G@os:Debian and not db*' web1`,
  guide: 'cli.md#compound-targets',
};

export const compound_matches = defineRunner({
  summary:
    'Return `{res: ID}` if an accepted minion matches a compound target, by its stored grains and pillar, and otherwise `{res: False}`.',
  args: {
    expr: scalarText.describe(
      'The compound target. A term on pillar must give the exact value, so that a caller cannot guess a secret letter by letter.',
    ),
    minion_id: scalarText.describe('The id of the minion.'),
  },
  differences: [
    'A malformed target, or a pattern in a term on pillar, is an error. Salt returns False.',
  ],
  effect: 'reads',
  async run({ expr, minion_id }, { config, store, log }) {
    const options = { nodegroups: config.nodegroups, exactPillar: true };
    const matcher = compileTarget(expr, 'compound', options);
    const ids = (await acceptedIds(store.db)).filter((id) => id === minion_id);
    const { matched, unjudged } = await select(store.db, matcher, ids);
    if (unjudged.length > 0) log.warn(`${minion_id} is left out, as ${UNJUDGED}`);
    return { value: dict({ res: matched[0] ?? false }) };
  },
});
