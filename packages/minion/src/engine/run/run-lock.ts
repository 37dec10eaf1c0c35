import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BrineError, hasCode, unlessMissing } from '@brine/common/errors/error.ts';
import { tryLock, withLock } from '@brine/common/files/lock.ts';
import { timeOfJid } from '@brine/common/protocol/jid.ts';
import type { Context } from '../../api/context.ts';

const MAX_NESTING = 32;

/** How many runs each job of this process has open. A run within a run shares the outer lock. */
const openRuns = new Map<string, number>();

/** Another run has the lock. The message names it. */
export class Busy extends BrineError {}

const lockPath = ({ config }: Context): string => join(config.cachedir, 'state.lock');
const holderPath = ({ config }: Context): string => join(config.cachedir, 'state.holder');

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return hasCode(error, 'EPERM');
  }
}

/** Says which run is under way on this host, if one is. */
export function describeHolder(context: Context): string | undefined {
  const text = unlessMissing(() => readFileSync(holderPath(context), 'utf8'));
  const [, fun, pid, jid] = /^(\S+) ([1-9]\d*) (\S+)\n$/.exec(text ?? '') ?? [];
  if (jid === undefined || !isAlive(Number(pid))) return undefined;
  return `The function "${fun}" is running as PID ${pid} and was started at ${timeOfJid(jid)} with jid ${jid}`;
}

async function counted<T>({ jid }: Context, work: () => Promise<T>): Promise<T> {
  const open = openRuns.get(jid) ?? 0;
  if (open >= MAX_NESTING) throw new BrineError(`state runs are nested over ${MAX_NESTING} deep`);
  openRuns.set(jid, open + 1);
  try {
    return await work();
  } finally {
    const left = (openRuns.get(jid) ?? 1) - 1;
    if (left > 0) openRuns.set(jid, left);
    else openRuns.delete(jid);
  }
}

/** Runs `work` as this host's one state run. `whenBusy` says what to do about another. */
export async function asOnlyRun<T>(
  context: Context,
  fun: string,
  whenBusy: 'refuse' | 'wait' | 'ignore',
  work: () => Promise<T>,
): Promise<T> {
  if (whenBusy === 'ignore' || openRuns.has(context.jid)) return counted(context, work);
  const asHolder = async (): Promise<T> => {
    writeFileSync(holderPath(context), `${fun} ${process.pid} ${context.jid}\n`);
    try {
      return await counted(context, work);
    } finally {
      rmSync(holderPath(context), { force: true });
    }
  };
  const release = await tryLock(lockPath(context));
  if (release) return asHolder().finally(release);
  const holder = describeHolder(context) ?? 'Another state run is in progress';
  if (whenBusy === 'refuse') throw new Busy(holder);
  context.progress(`waiting: ${holder}`);
  return withLock(lockPath(context), asHolder);
}
