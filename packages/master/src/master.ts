import type { Loaded } from '@brine/common/config/load.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { STATE_SETTINGS } from '@brine/common/config/shared.ts';
import type { Daemon } from '@brine/common/daemon/run-daemon.ts';
import type { Log } from '@brine/common/log/log.ts';
import { noteActivity } from '@brine/common/process/activity.ts';
import { serveLocal } from '@brine/common/protocol/local-socket.ts';
import { minionService } from '@brine/common/protocol/messages.ts';
import { dispatch } from '@brine/common/protocol/service.ts';
import { fingerprint } from '@brine/common/protocol/signing.ts';
import { Dict } from '@brine/common/values/value.ts';
import { joinCluster } from './cluster/join.ts';
import { Reconciler } from './cluster/reconciler.ts';
import { controlService, controlSocket } from './control/service.ts';
import { EventBus } from './events/bus.ts';
import { startEvents } from './events/start.ts';
import { Dispatcher } from './jobs/dispatcher.ts';
import { expireOldJobs } from './jobs/expiry.ts';
import { Publisher } from './jobs/publisher.ts';
import { watchJob } from './jobs/watch.ts';
import { loadIdentity } from './keys/identity.ts';
import { Keyring } from './keys/keyring.ts';
import { Presence } from './minions/presence.ts';
import { PillarPool } from './render/pool.ts';
import { startRollouts } from './rollouts/start.ts';
import { startSchedule } from './schedule/start.ts';
import { fileHandlers } from './services/files/requests.ts';
import { minionHandlers } from './services/jobs.ts';
import { startMine } from './services/mine/start.ts';
import { Store } from './store/store.ts';
import { EnrolmentServer } from './transports/brine/enrolment-server.ts';
import { Sessions } from './transports/brine/sessions.ts';

/** How long after a start the master expects its minions back, rather than calling them absent. */
const RETURN_MS = 5000;

/** Builds a master from its parts, and opens its ports. */
export async function startMaster(loaded: Loaded<MasterConfig>, log: Log): Promise<Daemon> {
  const { config } = loaded;
  let identity = await loadIdentity(config.pki_dir);
  const store = await Store.open(config);
  const presence = new Presence();
  const cluster = await joinCluster(config, { store, presence, log, identity: () => identity });
  const events = new EventBus({ store, log });
  const keyring = new Keyring(config, store, events, log);
  await keyring.reload();
  for (const id of keyring.acceptedIds()) presence.expect(id, RETURN_MS);
  async function reloadKeys(): Promise<void> {
    // Masters may share the folder that holds their key.
    identity = await loadIdentity(config.pki_dir);
    await keyring.reload();
  }
  const keyChanges = new Reconciler({ cluster, log }, 'keys', reloadKeys);
  keyring.on('changed', (id) => {
    cluster.tell('keys');
    // It may have been waiting at another master.
    if (cluster.shared && keyring.accepted(id)) presence.expect(id);
  });

  const dispatcher = new Dispatcher({ store, cluster, presence, events, log });
  const publisher = new Publisher({ config, store, cluster, keyring, presence, dispatcher });
  const pillar = new PillarPool(loaded, log);
  const parts = {
    loaded,
    config,
    log,
    store,
    cluster,
    events,
    keyring,
    presence,
    dispatcher,
    publisher,
    pillar,
  };
  const eventing = await startEvents(parts);
  const rollouts = startRollouts(parts);
  const schedule = startSchedule(parts);
  const handlers = {
    ...minionHandlers(parts),
    ...fileHandlers(parts),
    ...eventing.minion,
    ...startMine(parts).minion,
    ...schedule.minion,
  };
  const sessions = new Sessions({
    keyring,
    presence,
    events,
    log,
    settings: new Dict(
      [...loaded.raw.data].filter(([key]) => STATE_SETTINGS.some((name) => name === key)),
    ),
    serve: (request, session) => dispatch(minionService, handlers, request, session),
  });
  const enrolment = new EnrolmentServer({
    keyring,
    log,
    identity: () => identity,
    jobEndpoint: { curveKey: sessions.curve.public, port: config.publish_port },
    onAdmitted: (id) => presence.expect(id),
  });

  const host = config.ipv6 && config.interface === '0.0.0.0' ? '::' : config.interface;
  await sessions.listen(host, config.publish_port);
  await enrolment.listen(host, config.ret_port);
  const stopMetrics = config.metrics_port
    ? await (
        await import('./frontends/metrics/endpoint.ts')
      ).serveMetrics(parts, config.metrics_port)
    : undefined;
  const stopControl = await serveLocal(
    controlSocket(config),
    controlService,
    {
      ...eventing.control,
      ...rollouts.control,
      preview: (target) => publisher.resolve(target),
      watch: ({ jid }, caller) => watchJob(parts, jid, caller).then(() => null),
      present: async () =>
        new Map([
          ...(await cluster.elsewhere(store.db)),
          ...presence.everyReady().map(({ id, release }) => [id, release] as const),
        ]),
      reloadKeys: () => reloadKeys().then(() => null),
    },
    log,
  );
  // Until now, brine-key could not have told this master of a change.
  await keyring.reload();
  const stopExpiry = expireOldJobs(store, config.keep_jobs_seconds, log);
  noteActivity(() => [`minions connected: ${presence.everyReady().length}`]);
  log.info(
    `listening on ${host}, ports ${config.ret_port} (enrolment) and ${config.publish_port} (jobs)`,
  );
  log.info(`the master's fingerprint is ${fingerprint(identity.signing.public)}`);

  return {
    async stop() {
      stopControl();
      stopMetrics?.();
      stopExpiry();
      enrolment.close();
      sessions.close();
      await Promise.all([eventing.stop(), rollouts.stop(), schedule.stop(), pillar.close()]);
      await Promise.all([keyChanges.stop(), dispatcher.offers.stop(), cluster.stop()]);
      await store.close();
    },
  };
}
