import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { flag, mapping, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import { noEffect, type Arguments } from '../../api/bind-arguments.ts';
import type { Context } from '../../api/context.ts';
import { defineFunction } from '../../api/define-function.ts';
import { environmentsToSync, KINDS } from '../../extensions/kinds.ts';
import { syncExtensions } from '../../extensions/sync.ts';

/** The keys of Salt's `sync_all`, which scripts look up. */
const SALT_KINDS = `clouds beacons modules states sdb grains renderers returners output utils
  log_handlers executors proxymodules engines thorium serializers matchers`.split(/\s+/);

const names = oneOrMany(scalarText).transform((items) => items.flatMap((item) => item.split(',')));

/** Module names, or a mapping of them by kind. */
const nameFilter = z.union([mapping, names]).optional();

const syncArguments = {
  saltenv: names.optional(),
  refresh: flag.default(true),
  extmod_whitelist: nameFilter,
  extmod_blacklist: nameFilter,
};

function listed(filter: z.output<typeof nameFilter>, kind: string): Value[] | undefined {
  const found = filter instanceof Dict ? filter.get(kind) : filter;
  return found === undefined ? undefined : [found].flat();
}

async function sync(
  kinds: readonly string[],
  args: Arguments<typeof syncArguments>,
  context: Context,
): Promise<Dict> {
  const saltenvs = args.saltenv ?? (await environmentsToSync(context));
  if (!saltenvs) throw new BrineError('state.show_top fails, so name the environments in saltenv');
  const updated = new Dict();
  for (const kind of kinds) {
    const [only, never] = [
      listed(args.extmod_whitelist, kind),
      listed(args.extmod_blacklist, kind),
    ];
    const wanted = (name: string): boolean =>
      (only?.includes(name) ?? true) && !never?.includes(name);
    updated.set(kind, (await syncExtensions(context, kind, saltenvs, wanted)).updated);
  }
  if (args.refresh) await context.grains.refresh();
  return updated;
}

export const sync_grains = defineFunction({
  summary: 'Fetch `_grains/*.mjs` from the tree and refresh the grains. Gives those that changed.',
  args: syncArguments,
  effect: 'changes-host',
  run: async (args, context) => (await sync(['grains'], args, context)).get('grains') ?? [],
});

export const sync_all = defineFunction({
  summary: "Fetch all the tree's extension modules. Gives those that changed, by kind.",
  args: syncArguments,
  effect: 'changes-host',
  async run(args, context) {
    const kinds =
      context.opts.get('file_client') === 'local' ? [...SALT_KINDS, 'pillar'] : SALT_KINDS;
    const none = kinds.map((kind): [string, Value] => [kind, []]);
    return new Dict([...none, ...(await sync(KINDS, args, context))]);
  },
});

export const refresh_grains = defineFunction({
  summary: "Collect the grains again. The master's targeting and the pillar follow.",
  args: { refresh_pillar: noEffect, clean_pillar_cache: noEffect },
  effect: 'changes-host',
  async run(_, { grains }) {
    await grains.refresh();
    return true;
  },
});
