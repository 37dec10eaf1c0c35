import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { noEffect, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import { flag, mapping, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { defineFunction, type FunctionDefinition } from '../../define/define-function.ts';
import { grainFaults, requireComplete } from '../../define/grain-faults.ts';
import { isLoadFault } from '../../grains/module-layers.ts';
import type { Kind } from '../../sync/installed.ts';
import { environmentsToSync, followSync, kindsOf, topsEnvironment } from '../../sync/kinds.ts';
import { syncExtensions } from '../../sync/sync.ts';
import { unloadedKinds } from '../../sync/tree-modules.ts';

/** The keys of Salt's `sync_all`, which scripts look up. */
const SALT_KINDS = `clouds beacons modules states sdb grains renderers returners output utils
  log_handlers executors proxymodules engines thorium serializers matchers`.split(/\s+/);

const names = oneOrMany(scalarText).transform((items) => items.flatMap((item) => item.split(',')));

/** Module names, or a mapping of them by kind. */
const nameFilter = z.union([mapping, names]).optional();

const syncArguments = {
  saltenv: names
    .optional()
    .describe(
      'The environments to fetch from, such as `base,dev`. Without it, those that the top file gives this minion.',
    ),
  refresh: flag
    .default(true)
    .describe(
      'Afterwards refresh the grains and pillar, if the fetched modules could change them.',
    ),
  extmod_whitelist: nameFilter.describe(
    'Keep only these modules on the minion: a list of names, or lists by kind, such as `{grains: [site]}`. It replaces the setting of this name.',
  ),
  extmod_blacklist: nameFilter.describe(
    'Keep these modules off the minion: a list of names, or lists by kind. It replaces the setting of this name.',
  ),
};

function listed(filter: z.output<typeof nameFilter>, kind: string): Value[] | undefined {
  const found = filter instanceof Dict ? filter.get(kind) : filter;
  return found === undefined ? undefined : [found].flat();
}

async function sync(
  kinds: readonly Kind[],
  args: Arguments<typeof syncArguments>,
  context: Context,
): Promise<Dict> {
  if (kinds.some((kind) => !kindsOf(context).includes(kind))) {
    const what = kinds.includes('tops') ? 'Master tops' : 'Pillar';
    throw new BrineError(`${what} modules can only be synced to masterless minions`);
  }
  const updated = new Dict();
  const changed: Kind[] = [];
  async function syncKind(kind: Kind, saltenvs: readonly string[]): Promise<void> {
    const [only, never] = [
      listed(args.extmod_whitelist, kind),
      listed(args.extmod_blacklist, kind),
    ];
    const synced = await syncExtensions(context, kind, saltenvs, { only, never });
    updated.set(kind, synced.updated);
    if (synced.changed) changed.push(kind);
  }
  if (kinds.includes('tops')) await syncKind('tops', [topsEnvironment(context)]);
  const others = kinds.filter((kind) => kind !== 'tops');
  const saltenvs = args.saltenv ?? (others.length > 0 ? await environmentsToSync(context) : []);
  if (!saltenvs) throw new BrineError('state.show_top fails, so name the environments in saltenv');
  for (const kind of others) await syncKind(kind, saltenvs);
  await followSync(context, changed, args.refresh);
  if (args.refresh && kinds.includes('grains')) {
    const { grains } = context;
    const collected = await (changed.includes('grains') ? grains.current() : grains.refresh());
    const faults = grainFaults(collected).filter(isLoadFault);
    if (faults.length > 0) throw new BrineError(faults.join('\n'));
  }
  return updated;
}

const syncing = (kind: Kind): FunctionDefinition =>
  defineFunction({
    summary: `Fetch the custom modules in the state tree's folder \`_${kind}\`, and return the names of the new and changed ones.${kind === 'pillar' || kind === 'tops' ? ' Only a minion with no master can do this.' : ''}${kind === 'tops' ? " They come from the config's `saltenv`, or else `base`, whatever the argument says." : ''}`,
    args: syncArguments,
    effect: 'changes-host',
    run: async (args, context) => (await sync([kind], args, context)).get(kind) ?? [],
  });

export const sync_modules = syncing('modules');
export const sync_states = syncing('states');
export const sync_grains = syncing('grains');
export const sync_returners = syncing('returners');
export const sync_pillar = syncing('pillar');
export const sync_beacons = syncing('beacons');
export const sync_tops = syncing('tops');

export const sync_utils = defineFunction({
  summary:
    'Return an empty list if the state tree has no modules in `_utils`, and otherwise fail, since Brine does not load them.',
  args: {
    saltenv: names.optional().describe('The environments to look in. Without it, all.'),
    refresh: noEffect,
    extmod_whitelist: noEffect,
    extmod_blacklist: noEffect,
  },
  differences: ['It fetches nothing. Salt fetches the modules, and offers them as `__utils__`.'],
  effect: 'pure',
  async run({ saltenv }, { tree }) {
    for (const name of saltenv ?? (await tree.environments())) {
      if ((await unloadedKinds(tree, name)).includes('utils')) {
        throw new BrineError(
          `the environment '${name}' has modules in salt://_utils, which Brine does not load`,
        );
      }
    }
    return [];
  },
});

export const sync_all = defineFunction({
  summary:
    'Fetch all the custom modules in the state tree, and return the names of the new and changed ones, by kind.',
  args: syncArguments,
  effect: 'changes-host',
  async run(args, context) {
    const none = SALT_KINDS.map((kind): [string, Value] => [kind, []]);
    return new Dict([...none, ...(await sync(kindsOf(context), args, context))]);
  },
});

export const refresh_grains = defineFunction({
  summary:
    "Collect the minion's grains again, as after an edit of the grains file. The master then targets by the new grains, and pillar is refreshed.",
  args: { refresh_pillar: noEffect, clean_pillar_cache: noEffect },
  effect: 'changes-host',
  async run(_, { grains }) {
    requireComplete(await grains.refresh());
    return true;
  },
});

export const refresh_modules = defineFunction({
  summary: 'Load the custom modules again within the current job. Every new job does that anyway.',
  args: { async: noEffect },
  effect: 'pure',
  run: (_, { extensions }) => extensions.reload().then(() => true),
});
