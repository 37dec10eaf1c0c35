// What daemons use, as /proc tells it.
import { readdirSync, readFileSync } from 'node:fs';

const MS_PER_TICK = 10;
const SAMPLE_MS = 100;

export const sum = (numbers: readonly number[]): number => numbers.reduce((a, b) => a + b, 0);

/** A process that has ended reads as empty. */
function read(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

const childrenOf = (pid: number): number[] =>
  read(pid, `task/${pid}/children`).split(' ').filter(Boolean).map(Number);

/** Its own user and system time, then those of its children that have ended. */
const timesIn = (stat: string): number[] =>
  stat
    .slice(stat.lastIndexOf(')'))
    .split(' ')
    .slice(12, 16)
    .map((ticks) => Number(ticks) * MS_PER_TICK);

/** Processor time so far, with that of its workers, living or not. */
export const cpuMs = (pid: number): number =>
  sum([...timesIn(read(pid, 'stat')), ...childrenOf(pid).map(cpuMs)]);

export const mainThreadMs = (pid: number): number =>
  sum(timesIn(read(pid, `task/${pid}/stat`)).slice(0, 2));

const megabytes = (pid: number, field: string): number =>
  Number(new RegExp(`^${field}:\\s*(\\d+)`, 'm').exec(read(pid, 'status'))?.[1] ?? 0) / 1024;

/** With its workers' own memory. Node's code, which they share with it, counts once. */
export const residentMb = (pid: number): number =>
  megabytes(pid, 'VmRSS') + sum(childrenOf(pid).map((child) => megabytes(child, 'RssAnon')));

export const descriptors = (pid: number): number => readdirSync(`/proc/${pid}/fd`).length;

/** The server that a PostgreSQL process belongs to, if there is such a process on this host. */
export function postgresServerOf(pid: number): number | undefined {
  const parent = /^Name:\s+postgres\n[^]*?^PPid:\s+(\d+)/m.exec(read(pid, 'status'))?.[1];
  return parent === undefined ? undefined : Number(parent);
}

/** Gives the most memory that each daemon had while `work` ran. */
export async function peaksDuring(
  daemons: readonly { readonly pid: number }[],
  work: () => Promise<unknown>,
): Promise<number[]> {
  const readings = (): number[] => daemons.map(({ pid }) => residentMb(pid));
  let peaks = readings();
  const sampler = setInterval(() => {
    peaks = readings().map((mb, i) => Math.max(mb, peaks[i] ?? 0));
  }, SAMPLE_MS);
  await work().finally(() => clearInterval(sampler));
  return peaks;
}
