import * as z from 'zod';
import { Child } from '@brine/common/child/child.ts';
import { configFields, configToSend } from '@brine/common/child/messages.ts';
import type { Loaded } from '@brine/common/config/load.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { messageOf } from '@brine/common/errors/error.ts';
import { askedOf, logTo, type Log } from '@brine/common/log/log.ts';
import { CAUSE_VARIABLE } from '@brine/common/protocol/cause.ts';
import { decode, encode } from '@brine/common/protocol/codec.ts';
import { newJid } from '@brine/common/protocol/jid.ts';
import { jid, secrets } from '@brine/common/protocol/job.ts';
import {
  bytes,
  record,
  type Answer,
  type Ask,
  type Service,
} from '@brine/common/protocol/service.ts';
import { list, mapping } from '@brine/common/values/schemas.ts';
import type { Value } from '@brine/common/values/value.ts';
import { principalSchema } from '../access/principal.ts';

/** What runners/launched.ts is asked, once. */
export const launchService = {
  run: {
    ask: record({
      ...configFields,
      call: record({ fun: z.string(), args: list, kwargs: mapping }),
      secrets,
      principal: principalSchema,
      jid,
      /** The row of the reactor's queue that the run must claim before it begins. */
      reaction: z.string().optional(),
      /** Keep the run as a job. The launcher then waits only until that is stored. */
      background: z.boolean().optional(),
    }),
    /** `value` is encoded, as a whole fleet's results may pass the limits of a message. */
    answer: record({
      value: bytes,
      retcode: z.int(),
      secrets,
      alreadyClaimed: z.boolean().optional(),
    }),
  },
} satisfies Service;
export type Order = Ask<typeof launchService, 'run'>;

export interface Launch extends Pick<
  Order,
  'call' | 'secrets' | 'principal' | 'reaction' | 'background'
> {
  readonly jid?: string;
  /** The descriptor of a lock that the run is to hold while it lives. */
  readonly lock?: number;
}

export interface RunOutcome {
  readonly jid: string;
  /** The runner's value, or why there is none. */
  readonly value: Value;
  readonly retcode: number;
  /** The texts in `value` that were decrypted. */
  readonly secrets?: string[];
  /** Another process has claimed its reaction. */
  readonly alreadyClaimed?: boolean;
}

/** Runs a runner in a process of its own, which outlives this one. This never rejects. */
export async function launchRunner(
  { loaded, log }: { readonly loaded: Loaded<MasterConfig>; readonly log: Log },
  { lock, jid: runJid = newJid(), ...asked }: Launch,
): Promise<RunOutcome> {
  const { call, principal } = asked;
  try {
    const child = new Child({
      program: 'runner-worker',
      service: launchService,
      log: logTo(
        'debug',
        (level, text) => log[level]?.(`${call.fun} (${runJid}): ${text}`),
        askedOf(log),
      ),
      outlivesParent: true,
      detached: true,
      env: { [CAUSE_VARIABLE]: principal.cause },
      descriptor: lock,
    });
    const order = { ...configToSend(loaded), ...asked, jid: runJid };
    const answer = await new Promise<Answer<typeof launchService, 'run'>>((resolve, reject) => {
      const onProgress = (): void => resolve({ value: encode(null), retcode: 0 });
      child.ask('run', order, asked.background ? { onProgress } : {}).then(resolve, reject);
    }).finally(() => child.stop());
    return { ...answer, jid: runJid, value: decode(answer.value, Infinity) };
  } catch (error) {
    return { jid: runJid, value: `${call.fun} gave no result: ${messageOf(error)}`, retcode: 1 };
  }
}
