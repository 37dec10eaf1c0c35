import { keepSecrets } from '@brine/common/log/secrets.ts';
import { withErrors } from '@brine/common/pillar/fault.ts';
import { resolveRequest } from '@brine/common/pillar/request.ts';
import { decode, encode } from '@brine/common/protocol/codec.ts';
import { MINION_ID } from '@brine/common/protocol/limits.ts';
import { otherKeywords, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import { OrderedDict } from '@brine/common/values/ordered.ts';
import { mapping, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import { RenderPool } from '../../render/pool.ts';
import type { Subject } from '../../render/service.ts';
import { readMinions } from '../../store/minions.ts';
import { defineRunner, type RunnerContext, type RunnerResult } from '../define.ts';
import { runnerForTemplates } from '../run.ts';

export { approve } from './approve.ts';

const minion = scalarText.refine((id) => MINION_ID.test(id), "expected one minion's id");
const environments = { saltenv: scalarText.optional(), pillarenv: scalarText.optional() };

interface Asked extends Arguments<typeof environments> {
  readonly minion?: string;
  readonly grains?: Dict;
}

/** Stands for no minion in particular. Only targets such as `*` match it. */
const ANY_MINION = '*';

async function storedGrains(id: string, { store, log }: RunnerContext): Promise<Dict> {
  const [stored] = await readMinions(store.db, [id], ['grains']);
  if (stored?.grains) return mapping.parse(decode(stored.grains));
  if (id !== ANY_MINION) log.warn(`no minion '${id}' has reported its grains, so it has none here`);
  return new Dict();
}

/** Order is the point of these answers, and YAML is the readable format that can keep it. */
function inOrder(result: RunnerResult): RunnerResult {
  const ordered = (value: Value): Value => {
    if (Array.isArray(value)) return value.map(ordered);
    if (!(value instanceof Dict)) return value;
    return new OrderedDict(Array.from(value, ([key, item]) => [key, ordered(item)] as const));
  };
  return { ...result, value: ordered(result.value ?? null), out: 'yaml' };
}

/** Asks a pool of its own, so that the master's limits hold here too. */
async function ask(
  asked: Asked,
  context: RunnerContext,
  question: (pool: RenderPool, subject: Subject) => Promise<Value>,
): Promise<RunnerResult> {
  const id = asked.minion ?? ANY_MINION;
  const grains = new Dict([...(await storedGrains(id, context)), ...(asked.grains ?? [])]);
  const pool = new RenderPool(context.loaded, context.log, runnerForTemplates(context));
  try {
    const request = resolveRequest(asked, context.config);
    const value = await question(pool, { id, grains: encode(grains), request });
    return { value, retcode: Number(!(value instanceof Dict) || value.has('_errors')) };
  } finally {
    await pool.close();
  }
}

export const show_pillar = defineRunner({
  summary: "A minion's pillar, from the grains that it last reported. Other keywords are grains.",
  args: { minion: minion.optional(), ...environments, grains: otherKeywords },
  effect: 'reads',
  run: (args, context) =>
    ask(args, context, async (pool, subject) => {
      const { data, errors, secrets } = await pool.compile(subject);
      keepSecrets(secrets);
      return withErrors(mapping.parse(decode(data)), errors);
    }),
});

export const show_top = defineRunner({
  summary: "Pillar's top files as rendered for a minion, with every target, in merge order.",
  args: { minion: minion.optional(), ...environments },
  effect: 'reads',
  run: (args, context) =>
    ask(args, context, (pool, subject) => pool.showTop(subject)).then(inOrder),
});

export const explain = defineRunner({
  summary:
    "Where a value of a minion's pillar comes from: each source that set it, in order, and what it overrode.",
  args: { minion, key: scalarText, delimiter: scalarText.default(':'), ...environments },
  effect: 'reads',
  run: (args, context) =>
    ask(args, context, async (pool, subject) => {
      const { value, secrets } = await pool.explain({
        ...subject,
        key: args.key,
        delimiter: args.delimiter,
      });
      keepSecrets(secrets);
      return value;
    }).then(inOrder),
});
