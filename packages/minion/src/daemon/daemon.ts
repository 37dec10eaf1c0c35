import { setTimeout as wait } from 'node:timers/promises';
import type { Loaded } from '@brine/common/config/load.ts';
import { withSettings, type MinionConfig } from '@brine/common/config/minion.ts';
import { isLeftToSalt } from '@brine/common/daemon/beside-salt.ts';
import type { Daemon } from '@brine/common/daemon/run-daemon.ts';
import { messageOf, stackOf } from '@brine/common/errors/error.ts';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { makeLockFile } from '@brine/common/files/lock.ts';
import { type Log } from '@brine/common/log/log.ts';
import { keepSecrets } from '@brine/common/log/secrets.ts';
import { unlessDiskFull } from '@brine/common/process/full-disk.ts';
import { encode } from '@brine/common/protocol/codec.ts';
import type { StartNotice } from '@brine/common/protocol/events.ts';
import { serveLocal } from '@brine/common/protocol/local-socket.ts';
import { Dict } from '@brine/common/values/value.ts';
import { Beacons } from '../beacons/beacons.ts';
import { daemonService, daemonSocket } from '../client/daemon-service.ts';
import { startNoticeOf } from '../client/fire-event.ts';
import { createGrains } from '../context/grains.ts';
import { stateLockPath } from '../engine/run/run-lock.ts';
import { checkId, minionId, minionIdFile } from '../enrolment/minion-id.ts';
import { currentBoot } from '../host/boot.ts';
import { backupFolder } from '../host/files/backup.ts';
import { Jobs } from '../jobs/jobs.ts';
import { Minion } from '../jobs/minion.ts';
import { Journal } from '../journal/journal.ts';
import type { Connection } from '../link/connection.ts';
import { MasterLink, pauseAfter } from '../link/master-link.ts';
import { CommandLimits } from '../pillar/command-limits.ts';
import { MineUpdates } from '../schedule/mine-updates.ts';
import { Scheduler } from '../schedule/scheduler.ts';
import { startupCall } from '../schedule/startup.ts';

/**
 * How long the first jobs wait for pillar, so that pillar targets match a minion that just started.
 */
const FIRST_PILLAR_MS = 2000;
/** How long the schedule and beacons wait for a master, whose pillar may have changed them. */
const MASTERLESS_START_MS = 3000;
const TIDY_MS = 600_000;

/** The id, saved if it came from the host's name, since that may change. */
async function settleId(config: MinionConfig, log: Log): Promise<string> {
  const { id, derived } = await minionId(config);
  checkId(id);
  if (derived && config.minion_id_caching) {
    await writeAtomic(minionIdFile(config), `${derived}\n`).catch((error) => {
      log.warn(`the id ${id} cannot be saved: ${messageOf(error)}`);
    });
  }
  return id;
}

/** Starts a minion that stays connected to its master, and runs what it is sent. */
export async function startMinion(loaded: Loaded<MinionConfig>, log: Log): Promise<Daemon> {
  const { config } = loaded;
  const startup = startupCall(config);
  const hasMaster = config.master_type !== 'disable';
  const id = await settleId(config, log);
  await backupFolder(config).catch((error) => log.warn(`the backups: ${messageOf(error)}`));
  const journal = new Journal(config);
  const link = new MasterLink({
    id,
    role: 'daemon',
    config,
    journal: await journal.open(),
    log,
    onJob: (job) => jobs.receive(job),
  });
  const grains = createGrains({ id, loaded, log, announce });
  const localPillar =
    config.file_client === 'local'
      ? (await import('./local-pillar.ts')).workerPillarSource({ id, loaded, grains, log })
      : undefined;
  const minion = new Minion({
    id,
    loaded,
    log,
    program: 'salt-minion',
    grains,
    link: hasMaster ? link : undefined,
    localPillar,
    lasting: true,
    onPillar: (pillar) => void followPillar(pillar),
  });
  const limits = new CommandLimits(config, log);
  // A job of the minion's own must not wait for a master.
  const commandLimits = (own: boolean): Dict | undefined =>
    limits.current ?? (own ? new Dict() : undefined);
  const jobs = new Jobs({ id, minion, grains, link, journal, log, commandLimits });
  const scheduler = new Scheduler({ loaded, grains, jobs, log });
  const beacons = new Beacons({ id, minion, grains, jobs, link, log, commandLimits });
  const mine = new MineUpdates({ config, jobs, link });
  let start: StartNotice | undefined = startNoticeOf(await grains.current(), config);
  let pillarIsCurrent = false;
  let begun = false;
  let stopping = false;

  async function followPillar(pillar: Dict): Promise<void> {
    mine.follow(pillar);
    await Promise.all([limits.follow(pillar), scheduler.follow(pillar), beacons.follow(pillar)]);
  }

  /** What the minion does by itself once it has its master's settings and its pillar. */
  async function begin(): Promise<void> {
    if (begun) return;
    begun = true;
    if (startup && !isLeftToSalt('minion', loaded, 'startup_states', log))
      void jobs.startOwn(startup, true);
    await Promise.all([scheduler.start(), beacons.start()]);
  }

  async function refreshPillar(): Promise<void> {
    pillarIsCurrent = true;
    await minion.pillar.refresh().catch((error) => log.error(messageOf(error)));
  }

  /** Gives whether the master has lost what it had of this minion. */
  async function reportReady(connection: Connection, hasPillar = false): Promise<boolean> {
    const isForgotten = await connection.ask('ready', {
      hasPillar,
      grains: encode(await grains.current()),
      jids: jobs.held(),
      boot: currentBoot(),
      start,
    });
    start = undefined;
    return isForgotten === true;
  }

  /** Sends new grains to the master and refreshes pillar, now or at the next connection. */
  async function announce(): Promise<void> {
    pillarIsCurrent = false;
    if (link.current) await Promise.all([reportReady(link.current), refreshPillar()]);
    else if (!hasMaster) await refreshPillar();
  }

  async function serve(connection: Connection): Promise<string> {
    if (config.file_client === 'remote') minion.loaded = withSettings(loaded, connection.settings);
    const hasPillar = pillarIsCurrent && config.file_client === 'remote';
    if (!pillarIsCurrent) await Promise.race([refreshPillar(), wait(FIRST_PILLAR_MS)]);
    const isForgotten = await reportReady(connection, hasPillar);
    if (isForgotten) void refreshPillar();
    log.info(`connected to the master as ${id}`);
    await begin();
    mine.connected(isForgotten);
    return connection.ended;
  }

  async function stayConnected(): Promise<void> {
    // A master that admits this minion and then refuses what it sends is as good as down.
    for (let troubleSince: number | undefined; ;) {
      const connection = await link.connected();
      const reason = await serve(connection).then(
        (why) => {
          troubleSince = undefined;
          return why;
        },
        (error) => connection.close().then(() => stackOf(error)),
      );
      if (stopping) return;
      log.warn(`lost the master: ${reason}`);
      troubleSince ??= performance.now();
      await wait(pauseAfter(performance.now() - troubleSince));
    }
  }

  const stopServing = await serveLocal(
    daemonSocket(config),
    daemonService,
    {
      refreshGrains: () => grains.refresh().then(() => null),
      ...scheduler.handlers,
      ...beacons.handlers,
      async holdPillar({ pillar, secrets }) {
        keepSecrets(secrets);
        minion.pillar.hold(pillar);
        await followPillar(pillar);
        return null;
      },
      setEnvironment(changes) {
        for (const [name, value] of changes) {
          if (value === null) delete process.env[name];
          else process.env[name] = value;
        }
        return null;
      },
      running: () => jobs.describe(),
      signal: ({ jid, signal }) => jobs.signal(jid, signal),
    },
    log,
  );
  jobs.resume();
  journal.forgetOld();
  setInterval(() => journal.forgetOld(), TIDY_MS);
  setInterval(() => void jobs.returners.resume(), TIDY_MS);
  // A state run needs this file, and could not make it on a disk that has filled up since.
  unlessDiskFull(() => makeLockFile(stateLockPath(config)));
  if (config.file_client === 'local') void refreshPillar().then(begin);
  setTimeout(() => void Promise.all([scheduler.start(), beacons.start()]), MASTERLESS_START_MS);
  if (hasMaster) stayConnected().catch((error) => stopping || log.error(stackOf(error)));

  return {
    async stop() {
      stopping = true;
      scheduler.stop();
      stopServing();
      await beacons.stop();
      await Promise.all([jobs.returners.stop(), link.close()]);
    },
  };
}
