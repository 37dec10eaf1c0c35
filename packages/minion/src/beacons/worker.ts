// The process of one beacon that runs the tree's code, or that may block. The daemon can kill it.
import * as z from 'zod';
import { receivedConfig } from '@brine/common/child/messages.ts';
import { parentLog as log, serveParent } from '@brine/common/child/parent.ts';
import { checkMinionConfig } from '@brine/common/config/minion.ts';
import { BrineError, stackOf } from '@brine/common/errors/error.ts';
import { keepSecrets, maskedValue } from '@brine/common/log/secrets.ts';
import type { Ask } from '@brine/common/protocol/service.ts';
import { mapping, parseAs } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { createGrains } from '../context/grains.ts';
import { readEntry, without, type BeaconEntry } from '../define/beacons/entry.ts';
import { callTreeBeacon, checkBeacon } from '../define/beacons/faults.ts';
import { isBuiltInBeacon } from '../define/beacons/options.ts';
import type { Context } from '../define/context.ts';
import { Minion } from '../jobs/minion.ts';
import { MasterLink } from '../link/master-link.ts';
import { openBuiltIn } from './built-in/index.ts';
import { lastingContext } from './lasting-context.ts';
import type { Source } from './source.ts';
import { beaconWorkerService, type BeaconWorkerService, type Held } from './worker-service.ts';

const eventList = z.array(mapping, 'expected a list of mappings');

function treeSource({ name, module, items }: BeaconEntry, context: Context): Source {
  const own = without([...items], 'enabled', 'interval', 'disable_during_state_run');
  const given = [...own, dict({ _beacon_name: name })];
  return {
    async poll() {
      context.tree.refresh?.();
      const events = await callTreeBeacon(context, `${module}.beacon`, given);
      return parseAs(`the events of ${module}`, eventList, events ?? []);
    },
    async pause() {
      await callTreeBeacon(context, `${module}.close`, given);
    },
  };
}

interface Opened {
  readonly source: Source;
  hold(held: Held): void;
  close(): Promise<unknown>;
}

async function open(request: Ask<BeaconWorkerService, 'open'>): Promise<Opened> {
  const { id, name, items } = request;
  const loaded = receivedConfig(request, checkMinionConfig);
  const link = new MasterLink({ id, role: 'call', config: loaded.config, journal: 'none', log });
  let { held } = request;
  const grains = {
    ...createGrains({ id, loaded, log, announce: async () => {} }),
    current: async () => held.grains,
    report: async () => held,
  };
  const program = 'salt-minion';
  const minion = new Minion({ id, loaded, log, program, grains, link, lasting: true });
  const commandLimits = new Dict();
  function hold(latest: Held): void {
    held = latest;
    keepSecrets(held.secrets);
    if (held.pillar) minion.pillar.hold(held.pillar);
    commandLimits.clear();
    for (const [key, value] of held.commandLimits ?? []) commandLimits.set(key, value);
  }
  hold(held);
  const { context, end } = await lastingContext(minion, { commandLimits });
  const entry = readEntry(name, items);
  const { module, options } = entry;
  const trouble = { fault: (message: string) => log.error(message), lost: () => {} };
  const source =
    !(await checkBeacon(context, entry)) && isBuiltInBeacon(module)
      ? await openBuiltIn(module, options, context, trouble)
      : treeSource(entry, context);
  async function close(): Promise<void> {
    await source.pause?.().catch(() => {});
    await source.close?.();
    await Promise.all([end(), link.close()]);
  }
  return { source, hold, close };
}

let opened: Opened | undefined;

process.title = 'brine-minion beacon';
process.on('unhandledRejection', (error) => log.error(stackOf(error)));
void serveParent(process.title, beaconWorkerService, {
  async open(request) {
    opened = await open(request);
    return {};
  },
  async poll({ held }) {
    if (!opened) throw new BrineError('the beacon is not open');
    if (held) opened.hold(held);
    await opened.source.gather?.(() => true);
    // The beacon may have decrypted what the daemon does not know of.
    return { events: eventList.parse(maskedValue(await opened.source.poll())) };
  },
  async pause() {
    await opened?.source.pause?.();
    return {};
  },
})
  .then(() => opened?.close())
  .finally(() => process.exit(0));
