import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as wait } from 'node:timers/promises';
import type { MinionConfig } from '@brine/common/config/minion.ts';
import { BrineError, unlessMissing } from '@brine/common/errors/error.ts';
import { tryLock, withLock } from '@brine/common/files/lock.ts';
import { unlessDiskFull } from '@brine/common/process/full-disk.ts';
import { isAlive } from '@brine/common/process/process-tree.ts';
import { timeOfJid } from '@brine/common/protocol/jid.ts';
import type { Context } from '../../define/context.ts';
import { saltJobFolders, saltStateRun, showToSalt, type StateRun } from './salt-lock.ts';

const MAX_NESTING = 32;
const SALT_POLL_MS = 500;

/** How many runs each job of this process has open. A run within a run shares the outer lock. */
const openRuns = new Map<string, number>();

/** Another run has the lock. The message names it. */
export class Busy extends BrineError {}

export const stateLockPath = (config: MinionConfig): string => join(config.cachedir, 'state.lock');
/** It is in `cachedir` for as long as a run has the lock. */
export const HOLDER_FILE = 'state.holder';
const holderPath = ({ config }: Context): string => join(config.cachedir, HOLDER_FILE);

const describe = ({ fun, pid, jid }: StateRun): string =>
  `The function "${fun}" is running as PID ${pid} and was started at ${timeOfJid(jid)} with jid ${jid}`;

/** Brine's run that has the lock, if one has. */
export function holderOf(context: Context): StateRun | undefined {
  const text = unlessMissing(() => readFileSync(holderPath(context), 'utf8'));
  const [, fun = '', pid, jid] = /^(\S+) ([1-9]\d*) (\S+)\n$/.exec(text ?? '') ?? [];
  return jid !== undefined && isAlive(Number(pid)) ? { fun, pid: Number(pid), jid } : undefined;
}

/** Says which run is under way on this host, Brine's or Salt's, if one is. */
export function describeHolder(context: Context): string | undefined {
  const run = holderOf(context) ?? saltStateRun(saltJobFolders(context));
  return run && describe(run);
}

/** Waits for Salt's state runs, and blocks its next. Returns the function that unblocks it. */
async function excludeSalt(context: Context, fun: string, waits: boolean): Promise<() => void> {
  const folders = saltJobFolders(context);
  for (;;) {
    // Each side announces itself before it checks, so two runs that start together cannot both go
    // ahead.
    const hide = showToSalt(folders, fun, context.jid);
    const other = saltStateRun(folders);
    if (!other) return hide;
    hide();
    if (!waits) throw new Busy(`${describe(other)}, by Salt`);
    context.progress(`waiting: ${describe(other)}, by Salt`);
    while (saltStateRun(folders)) await wait(SALT_POLL_MS, null, { signal: context.signal });
  }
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
    const admitSalt = await excludeSalt(context, fun, whenBusy === 'wait');
    try {
      const holder = `${fun} ${process.pid} ${context.jid}\n`;
      unlessDiskFull(() => writeFileSync(holderPath(context), holder));
      return await counted(context, work);
    } finally {
      admitSalt();
      rmSync(holderPath(context), { force: true });
    }
  };
  const release = await tryLock(stateLockPath(context.config));
  if (release) return asHolder().finally(release);
  const holder = describeHolder(context) ?? 'Another state run is in progress';
  if (whenBusy === 'refuse') throw new Busy(holder);
  context.progress(`waiting: ${holder}`);
  return withLock(stateLockPath(context.config), asHolder);
}
