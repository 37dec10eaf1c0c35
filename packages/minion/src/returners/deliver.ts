import { addressesIn, withAnswers } from '@brine/common/config/addresses.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { warnOnce } from '@brine/common/log/log.ts';
import type { Destination, Item } from '@brine/common/returners/destination.ts';
import { Dict, dict, type Value } from '@brine/common/values/value.ts';
import { runDefinition } from '../define/call.ts';
import type { Context } from '../define/context.ts';
import { installedExtensions } from '../sync/installed.ts';
import { builtInReturners } from './built-in.ts';
import { readSettings, type LookUp } from './settings.ts';

/** As `config.option` looks. Pillar is fetched only for a key that the config and grains lack. */
async function settingOfMinion(
  { opts, grains, pillar }: Context,
  key: string,
): Promise<Value | undefined> {
  const own = opts.get(key) ?? (await grains.current()).get(key);
  if (own !== undefined) return own;
  const data = await pillar.current();
  const master = data.get('master');
  return data.get(key) ?? (master instanceof Dict ? master.get(key) : undefined);
}

/** A minion's settings, with the `sdb://` addresses in its grains and pillar looked up. */
export function settingsOfMinion(context: Context): LookUp {
  const answers = new Map<string, Value>();
  return async (key) => {
    const setting = await settingOfMinion(context, key);
    if (setting === undefined) return undefined;
    for (const { address } of addressesIn(setting)) {
      const { sdbGet } = await import('../secrets/sdb/index.ts');
      if (!answers.has(address)) answers.set(address, await sdbGet(context, address));
      if (answers.get(address) === null) throw new BrineError(`${address} has no value`);
    }
    return withAnswers(setting, (address) => answers.get(address) ?? null);
  };
}

export const isTreesReturner = ({ config }: Context, name: string): boolean =>
  installedExtensions(config, 'returners').some(({ modules }) => modules.includes(name));

async function callTreesReturner(
  context: Context,
  { name, use, config, kwargs }: Destination,
  items: readonly Item[],
): Promise<void> {
  const fun = `${name}.${use}`;
  const definition = await context.extensions.returners.require(fun);
  const all = items.map(({ data }) => data);
  const choice = dict({ ret_config: config, ret_kwargs: kwargs });
  for (const given of use === 'returner' ? all.map((one) => new Dict([...one, ...choice])) : [all])
    await runDefinition(context, fun, definition, [given], new Dict());
}

/** Gives items to a returner. One of the tree's overrides a built-in one of the same name. */
export async function deliver(
  context: Context,
  destination: Destination,
  items: readonly Item[],
  lookUp: LookUp,
): Promise<void> {
  const { name, use, config } = destination;
  if (use !== 'job_cache' && isTreesReturner(context, name))
    return callTreesReturner(context, destination, items);
  const sink = await builtInReturners.get(name)?.();
  if (!sink) throw new BrineError(`there is no returner '${name}', built in or from _returners`);
  const { values, faults, usesAlternative } = await readSettings(sink, destination, lookUp);
  if (faults.length > 0) throw new BrineError(faults.join('; '));
  if (config && !usesAlternative)
    warnOnce(
      context.log,
      `no setting starts with ${config}.${sink.prefixes[0]}, so the returner ${name} uses its standard ones`,
    );
  await sink.write(items, values, context, use);
}
