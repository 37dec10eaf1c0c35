import { fork } from 'node:child_process';
import { join } from 'node:path';
import * as z from 'zod';
import type { MasterConfig } from '@brine/common/config/master.ts';
import type { Log } from '@brine/common/log/log.ts';
import { CAUSE_VARIABLE } from '@brine/common/protocol/cause.ts';
import { conform, decode, encode } from '@brine/common/protocol/codec.ts';
import { newJid } from '@brine/common/protocol/jid.ts';
import { jid } from '@brine/common/protocol/job.ts';
import { record } from '@brine/common/protocol/service.ts';
import { anyValue, fields, list, mapping } from '@brine/common/values/schemas.ts';
import type { Value } from '@brine/common/values/value.ts';
import { principalSchema } from '../access/principal.ts';

/** Makes `brine-run` take its order from the process that forked it. */
export const LAUNCHED = '--launched';

export const order = record({
  configDir: z.string(),
  call: record({ fun: z.string(), args: list, kwargs: mapping }),
  principal: principalSchema,
  jid,
  /** The row of the reactor's queue that the run must claim before it begins. */
  reaction: z.string().optional(),
});
export type Order = z.output<typeof order>;

const report = fields(
  z.discriminatedUnion('type', [
    z.object({
      type: z.literal('log'),
      level: z.enum(['debug', 'info', 'warn', 'error']),
      text: z.string(),
    }),
    z.object({ type: z.literal('return'), value: anyValue, retcode: z.int() }),
    /** Another process has claimed its reaction. */
    z.object({ type: z.literal('alreadyClaimed') }),
  ]),
);
export type Report = z.output<typeof report>;

export interface Launch extends Pick<Order, 'call' | 'principal' | 'reaction'> {
  readonly jid?: string;
  readonly signal?: AbortSignal;
  /** The descriptor of a lock that the run is to hold while it lives. */
  readonly lock?: number;
}

export interface RunOutcome {
  readonly jid: string;
  /** The runner's value, or why there is none. */
  readonly value: Value;
  readonly retcode: number;
  readonly alreadyClaimed?: true;
}

/**
 * Runs a runner in a `brine-run` of its own, which outlives this process unless `signal` ends it.
 * Its arguments stay off the command line, where any user could read them. This never rejects.
 */
export function launchRunner(
  { config, log }: { readonly config: MasterConfig; readonly log: Log },
  request: Launch,
): Promise<RunOutcome> {
  const { call, principal, reaction, signal, jid: runJid = newJid() } = request;
  return new Promise((resolve) => {
    const fail = (why: string): void =>
      resolve({ jid: runJid, value: `${call.fun} gave no result: ${why}`, retcode: 1 });
    const message = encode({
      configDir: config.config_dir,
      call,
      principal,
      jid: runJid,
      reaction,
    });
    const child = fork(join(__dirname, 'brine-run.cjs'), [LAUNCHED], {
      cwd: '/',
      env: { ...process.env, [CAUSE_VARIABLE]: principal.cause },
      detached: true,
      stdio: ['ignore', 'ignore', 'ignore', 'ipc', request.lock ?? 'ignore'],
      serialization: 'advanced',
      execArgv: [],
      signal,
    });
    child.on('error', (error) => fail(error.message));
    child.on('close', (code, name) =>
      fail(name ? `its process got ${name}` : `its process exited with status ${code}`),
    );
    child.on('message', (bytes: Uint8Array) => {
      const said = conform(report, decode(bytes, Infinity));
      if (said.type === 'log') log[said.level](`${call.fun} (${runJid}): ${said.text}`);
      else if (said.type === 'alreadyClaimed')
        resolve({ jid: runJid, value: null, retcode: 0, alreadyClaimed: true });
      else resolve({ jid: runJid, value: said.value, retcode: said.retcode });
    });
    if (child.connected) child.send(message, () => {});
  });
}
