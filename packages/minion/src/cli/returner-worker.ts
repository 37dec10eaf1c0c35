// The process in which a returner runs, for a master or for a minion.
import { receivedConfig } from '@brine/common/child/messages.ts';
import { callParent, parentLog as log, serveParent } from '@brine/common/child/parent.ts';
import { checkMasterConfig } from '@brine/common/config/master.ts';
import { checkMinionConfig } from '@brine/common/config/minion.ts';
import { stackOf } from '@brine/common/errors/error.ts';
import { keepSecrets } from '@brine/common/log/secrets.ts';
import { conform, decode } from '@brine/common/protocol/codec.ts';
import { item, type Item } from '@brine/common/returners/destination.ts';
import { DELIVERY_SECONDS, heldPillar, returnerService } from '@brine/common/returners/worker.ts';
import type { Consignment } from '@brine/common/returners/worker.ts';
import type { Dict } from '@brine/common/values/value.ts';
import { withMastersContext } from '../context/on-master.ts';
import { fixedGrains } from '../define/grains.ts';
import { Minion } from '../jobs/minion.ts';
import type { MasterLink } from '../link/master-link.ts';
import { pillarSoFar } from '../pillar/pillar.ts';
import { builtInReturners } from '../returners/built-in.ts';
import { deliver, isTreesReturner, settingsOfMinion } from '../returners/deliver.ts';
import { environmentsToSync } from '../sync/kinds.ts';
import { syncExtensions } from '../sync/sync.ts';

let link: MasterLink | undefined;

function onMaster(asked: Consignment, items: Item[], signal: AbortSignal): Promise<void> {
  const loaded = receivedConfig(asked, checkMasterConfig);
  return withMastersContext(
    { loaded, log, signal, withPillar: false, jid: '', progress: () => {} },
    async (context) => {
      context.opts.set('__cli', 'salt-master');
      await syncExtensions(context, 'returners', ['base']);
      await deliver(context, asked.destination, items, async (key) => loaded.opts.get(key));
    },
  );
}

/** The pillar that the parent holds, so that a delivery has the master compile nothing. */
async function parentsPillar(): Promise<Dict> {
  const { pillar, secrets } = conform(heldPillar, decode(await callParent(new Uint8Array())));
  keepSecrets(secrets);
  return pillar;
}

async function onMinion(
  asked: Consignment,
  { id, program, grains }: NonNullable<Consignment['minion']>,
  items: Item[],
  signal: AbortSignal,
): Promise<void> {
  const loaded = receivedConfig(asked, checkMinionConfig);
  const { config } = loaded;
  if (config.file_client === 'remote') {
    const { MasterLink } = await import('../link/master-link.ts');
    link ??= new MasterLink({ id, role: 'call', config, journal: 'none', log });
  }
  let fetched: Promise<Dict> | undefined;
  const pillar = pillarSoFar({ pillar: () => (fetched ??= parentsPillar()) });
  const held = { ...fixedGrains(async () => grains), report: async () => ({ grains }) };
  const minion = new Minion({
    id,
    loaded,
    log,
    program,
    link,
    pillar,
    grains: held,
    lasting: false,
  });
  await minion.run({ signal }, async (context) => {
    const { name } = asked.destination;
    const isUnknown = !builtInReturners.has(name) && !isTreesReturner(context, name);
    if (isUnknown && config.autoload_dynamic_modules)
      await syncExtensions(context, 'returners', (await environmentsToSync(context)) ?? ['base']);
    await deliver(context, asked.destination, items, settingsOfMinion(context));
  });
}

process.title = 'brine returner';
process.on('unhandledRejection', (error) => log.error(stackOf(error)));
void serveParent(process.title, returnerService, {
  async deliver(asked) {
    const items = asked.items.map((encoded) => conform(item, decode(encoded, Infinity)));
    const signal = AbortSignal.timeout(DELIVERY_SECONDS * 1000);
    await (asked.minion
      ? onMinion(asked, asked.minion, items, signal)
      : onMaster(asked, items, signal));
    return {};
  },
})
  .then(() => link?.close())
  .finally(() => process.exit(0));
