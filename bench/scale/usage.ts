// What processes use, as /proc tells it.
import { readdirSync, readFileSync } from 'node:fs';
import { unlessMissing } from '@brine/common/errors/error.ts';

const MS_PER_TICK = 10;

export const sum = (numbers: readonly number[]): number => numbers.reduce((a, b) => a + b, 0);

/** A process that has ended reads as empty. */
function read(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

function ticksIn(stat: string): number {
  const [user = 0, system = 0] = stat
    .slice(stat.lastIndexOf(') ') + 2)
    .split(' ')
    .slice(11, 13);
  return Number(user) + Number(system);
}

/** Processor time so far, of all its threads. */
export const cpuMs = (pid: number): number => ticksIn(read(pid, 'stat')) * MS_PER_TICK;

export const mainThreadMs = (pid: number): number =>
  ticksIn(read(pid, `task/${pid}/stat`)) * MS_PER_TICK;

const megabytes = (pid: number, field: string): number =>
  Number(new RegExp(`^${field}:\\s*(\\d+)`, 'm').exec(read(pid, 'status'))?.[1] ?? 0) / 1024;

export const residentMb = (pid: number): number => megabytes(pid, 'VmRSS');
export const peakMb = (pid: number): number => megabytes(pid, 'VmHWM');

export const descriptors = (pid: number): number =>
  unlessMissing(() => readdirSync(`/proc/${pid}/fd`).length) ?? 0;

export const childrenOf = (pid: number): number[] =>
  read(pid, `task/${pid}/children`).split(' ').filter(Boolean).map(Number);
