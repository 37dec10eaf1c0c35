import { join } from 'node:path';
import * as z from 'zod';
import type { MinionConfig } from '@brine/common/config/minion.ts';
import { jid } from '@brine/common/protocol/job.ts';
import { askLocal, Unreachable } from '@brine/common/protocol/local-socket.ts';
import {
  nothing,
  record,
  type Answer,
  type Ask,
  type Service,
} from '@brine/common/protocol/service.ts';
import { mapping } from '@brine/common/values/schemas.ts';
import { beaconService } from './beacon-service.ts';
import { schedulerService } from './schedule-service.ts';

export const daemonSocket = (config: MinionConfig): string => join(config.sock_dir, 'minion.sock');

/** What a worker or `brine-call` may ask of the daemon on its host. */
export const daemonService = {
  /** Collect grains again, and have the master and pillar follow. */
  refreshGrains: { ask: nothing, answer: nothing },
  /** A pillar that was just compiled without fault. */
  holdPillar: { ask: record({ pillar: mapping, secrets: z.array(z.string()) }), answer: nothing },
  /** For later jobs. Null removes a variable. */
  setEnvironment: { ask: z.map(z.string(), z.string().nullable()), answer: nothing },
  running: { ask: nothing, answer: z.array(mapping) },
  /** Answers with the process that was signalled, `cancelled` for a job that was waiting, or null for none. */
  signal: {
    ask: record({ jid, signal: z.int().min(1).max(64) }),
    answer: z.union([z.int(), z.literal('cancelled')]).nullable(),
  },
  ...schedulerService,
  ...beaconService,
} satisfies Service;
export type DaemonService = typeof daemonService;

/** Undefined when no daemon is running, or when it stops before it has answered. */
export async function askDaemon<Name extends keyof DaemonService>(
  config: MinionConfig,
  name: Name,
  body: Ask<DaemonService, Name>,
): Promise<Answer<DaemonService, Name> | undefined> {
  try {
    return await askLocal(daemonSocket(config), daemonService, name, body);
  } catch (error) {
    if (error instanceof Unreachable && error.stage !== 'frozen') return undefined;
    throw error;
  }
}
