import type { Loaded } from '@brine/common/config/load.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import type { Daemon } from '@brine/common/daemon/run-daemon.ts';
import type { Log } from '@brine/common/log/log.ts';
import { noteActivity } from '@brine/common/process/activity.ts';
import { fingerprint } from '@brine/common/protocol/signing.ts';
import { joinCluster } from './cluster/join.ts';
import { Reconciler } from './cluster/reconciler.ts';
import { EventBus } from './events/bus.ts';
import { announcePresence } from './events/presence.ts';
import { Relay } from './events/relay.ts';
import { peerHandlers } from './frontends/peers.ts';
import { serveControlSocket } from './frontends/socket.ts';
import { loadIdentity } from './identity.ts';
import { Dispatcher } from './jobs/dispatcher.ts';
import { startExpiry } from './jobs/expiry.ts';
import { Publisher } from './jobs/publisher.ts';
import { Keyring } from './keys/keyring.ts';
import { Presence } from './minions/presence.ts';
import { Operations } from './operations/operations.ts';
import { RenderPool } from './render/pool.ts';
import { hasReturners } from './returners/configured.ts';
import { Supervisor } from './rollouts/supervisor.ts';
import { minionServices } from './services/index.ts';
import { followApprovals } from './services/pillar/approval-copies.ts';
import { Store } from './store/store.ts';
import { serveBrineMinions } from './transports/brine/index.ts';

/** How long after a start the master expects its minions back, rather than calling them absent. */
const RETURN_MS = 5000;

/** Builds a master from its parts, and opens its ports. */
export async function startMaster(loaded: Loaded<MasterConfig>, log: Log): Promise<Daemon> {
  const { config } = loaded;
  let identity = await loadIdentity(config.pki_dir);
  const store = await Store.open(config);
  const presence = new Presence();
  const cluster = await joinCluster(config, {
    store,
    presence,
    log,
    signingKeys: () => [identity.signing.public, ...identity.predecessors.map(({ key }) => key)],
  });
  const events = new EventBus({ store, log });
  const returners = hasReturners(loaded)
    ? await (
        await import('./returners/returners.ts')
      ).Returners.start({ loaded, config, log, store, presence, cluster, events })
    : undefined;
  const keyring = new Keyring(config, store, events, log);
  await keyring.reload();
  const stopCopying = await followApprovals({ store, config, log });
  for (const id of keyring.acceptedIds()) presence.expect(id, RETURN_MS);
  async function reloadKeys(): Promise<void> {
    // Masters may share the folder that holds their key.
    identity = await loadIdentity(config.pki_dir);
    await keyring.reload();
  }
  const keyChanges = new Reconciler({ cluster, log }, 'keys', reloadKeys);
  keyring.on('changed', (id) => {
    cluster.tell('keys');
    // The minion may have been waiting at another master, and will now connect.
    if (cluster.shared && keyring.accepted(id)) presence.expect(id);
  });

  const core = { loaded, config, log, store, presence, cluster, events, keyring };
  const renderPool = new RenderPool(loaded, log, async (call, reader) =>
    (await import('./runners/run.ts')).runnerForTemplates(core)(call, reader),
  );
  const dispatcher = new Dispatcher(core);
  const publisher = new Publisher({ ...core, renderPool, dispatcher });
  const jobs = { ...core, renderPool, dispatcher, publisher };
  const rollouts = new Supervisor(jobs);
  const relay = cluster.shared ? new Relay(core) : undefined;
  const operations = new Operations({ ...jobs, rollouts, relay });
  const parts = { ...jobs, rollouts, relay, operations };
  const services = { ...minionServices(parts), ...peerHandlers(parts) };

  // What the config leaves off is never loaded.
  const reactor =
    config.reactor.length > 0
      ? new (await import('./reactor/reactor.ts')).Reactor(parts)
      : undefined;
  const schedule =
    config.schedule.size > 0
      ? (await import('./schedule/runners.ts')).scheduleRunners(core, returners)
      : undefined;
  const stoppers = [
    config.presence_events ? announcePresence(core) : undefined,
    config.metrics_port
      ? await (
          await import('./frontends/metrics/endpoint.ts')
        ).serveMetrics(jobs, config.metrics_port)
      : undefined,
    await serveControlSocket({ ...parts, reloadKeys }),
    // The last to open, since scripts take its `listening on` to mean that the master is up.
    await serveBrineMinions({ ...core, services, identity: () => identity }),
    startExpiry(store, config, log),
  ];
  // Until now, brine-key could not have told this master of a change.
  await keyring.reload();

  noteActivity(() => [`minions connected: ${presence.everyReady().length}`]);
  log.info(`the master's fingerprint is ${fingerprint(identity.signing.public)}`);

  return {
    async stop() {
      for (const stop of stoppers.toReversed()) stop?.();
      schedule?.stop();
      await Promise.all([relay?.stop(), reactor?.stop(), rollouts.stop(), renderPool.close()]);
      await returners?.stop();
      await Promise.all([keyChanges.stop(), dispatcher.pending.stop(), cluster.stop()]);
      await stopCopying?.();
      await store.close();
    },
  };
}
