import { keepSecrets } from '@brine/common/log/secrets.ts';
import { withErrors } from '@brine/common/pillar/fault.ts';
import { resolveRequest } from '@brine/common/pillar/request.ts';
import { decode, encode } from '@brine/common/protocol/codec.ts';
import { MINION_ID } from '@brine/common/protocol/limits.ts';
import { otherKeywords, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { OrderedDict } from '@brine/common/values/ordered.ts';
import { mapping, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import { RenderPool } from '../../render/pool.ts';
import type { Subject } from '../../render/service.ts';
import { readMinions } from '../../store/minions.ts';
import { defineRunner, type RunnerContext, type RunnerResult } from '../define.ts';
import { runnerForTemplates } from '../run.ts';

export { approve } from './approve.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    "Compile a minion's pillar on the master to inspect it, and approve changed grains. No minion is contacted.",
  example: `
brine-run pillar.show_pillar web1
brine-run pillar.explain web1 site:workers
brine-run pillar.approve web1 test=True`,
  guide: 'pillar.md',
};

const minion = scalarText.refine((id) => MINION_ID.test(id), "expected one minion's id");
const environments = {
  saltenv: scalarText
    .optional()
    .describe(
      "The state environment to compile pillar for, in place of the master's setting `saltenv`.",
    ),
  pillarenv: scalarText
    .optional()
    .describe(
      "Use this environment of `pillar_roots` alone. Without it, the master's setting `pillarenv` applies, or else all environments.",
    ),
};

const minionOrAny = minion
  .optional()
  .describe(
    'The id of the minion. Without it, an unnamed minion stands in, which only targets such as `*` match.',
  );

const UNLIKE_SALT = [
  'There is no `saltenv` unless it is given or configured. Salt uses `base`.',
  'Errors give the exit code 1. Salt exits with 0.',
];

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
  summary:
    "Return a minion's pillar, compiled with the grains that it last reported. Any errors are listed under `_errors`.",
  args: {
    minion: minionOrAny,
    ...environments,
    grains: otherKeywords.describe(
      'Grains to use in place of the reported ones, such as `role=db`.',
    ),
  },
  differences: UNLIKE_SALT,
  effect: 'reads',
  run: (args, context) =>
    ask(args, context, async (pool, subject) => {
      const { data, errors, secrets } = await pool.compile(subject);
      keepSecrets(secrets);
      return withErrors(mapping.parse(decode(data)), errors);
    }),
});

export const show_top = defineRunner({
  summary:
    "Return pillar's top files as they render for a minion, in the order in which they are merged. It lists every target, whether the minion matches it or not.",
  args: { minion: minionOrAny, ...environments },
  differences: [
    ...UNLIKE_SALT,
    'The result is printed as YAML, to keep the merge order. Salt uses its usual output format.',
  ],
  effect: 'reads',
  run: (args, context) =>
    ask(args, context, (pool, subject) => pool.showTop(subject)).then(inOrder),
});

export const explain = defineRunner({
  summary:
    "Show where a value of a minion's pillar comes from. It lists each source that set the value, in order, and what it overrode.",
  args: {
    minion: minion.describe('The id of the minion whose pillar to compile.'),
    key: scalarText.describe(
      'The key to explain. `site:workers` means the key `workers` inside `site`.',
    ),
    delimiter: scalarText.default(':').describe('The text that separates the levels of `key`.'),
    ...environments,
  },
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
