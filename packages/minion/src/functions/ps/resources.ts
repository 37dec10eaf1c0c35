import { existsSync, statfsSync } from 'node:fs';
import { totalmem } from 'node:os';
import { setTimeout as wait } from 'node:timers/promises';
import * as z from 'zod';
import { strftime } from '@brine/common/template/salt/date-filters.ts';
import { toValue } from '@brine/common/values/convert.ts';
import { numeric, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict, Float, type Value } from '@brine/common/values/value.ts';
import { defineFunction, Outcome } from '../../define/define-function.ts';
import { activeMounts, optionsOf, type Mount } from '../../host/mounts/active.ts';
import { absolutePath, off } from '../../host/parameters.ts';
import { bootTime, labelledNumbers } from '../../host/processes.ts';
import { rowsOf, runProgram } from '../../host/program.ts';
import { readSystemFile } from '../../host/system-file.ts';
import { inSeconds } from './attributes.ts';

const CPU_TIMES = 'user nice system idle iowait irq softirq steal guest guest_nice'.split(' ');
const SECTOR_BYTES = 512;

const sum = (numbers: readonly number[]): number => numbers.reduce((a, b) => a + b, 0);

const percentage = (part: number, total: number): Float =>
  new Float(total > 0 ? Math.round((1000 * part) / total) / 10 : 0);

/** The ticks of `CPU_TIMES`: one row for each processor, or one for all together. */
function cpuTicks(each: boolean): number[][] {
  return [...labelledNumbers(readSystemFile('/proc/stat'))]
    .filter(([label]) => (each ? /^cpu\d/.test(label) : label === 'cpu'))
    .map(([, ticks]) => ticks);
}

const per_cpu = off.describe('Gives a list, with an item for each processor.');
const allOrFirst = (all: boolean, rows: Value[]): Value => (all ? rows : (rows[0] ?? null));

export const cpu_times = defineFunction({
  summary: 'The seconds that the processors have spent in each mode since the boot.',
  args: { per_cpu },
  effect: 'reads-host',
  run: ({ per_cpu: each }) =>
    allOrFirst(
      each,
      cpuTicks(each).map(
        (ticks) => new Dict(CPU_TIMES.map((name, at) => [name, inSeconds(ticks[at] ?? 0)])),
      ),
    ),
});

export const cpu_percent = defineFunction({
  summary: 'How busy the processors are, as a percentage.',
  args: {
    interval: numeric
      .pipe(z.number().positive())
      .default(0.1)
      .describe('How many seconds to measure.'),
    per_cpu,
  },
  effect: 'reads-host',
  async run({ interval, per_cpu: each }, { signal }) {
    const before = cpuTicks(each);
    await wait(interval * 1000, undefined, { signal });
    const shares = cpuTicks(each).map((ticks, cpu) => {
      // The time of guests is counted in `user` and `nice` too.
      const spent = ticks.slice(0, 8).map((now, at) => Math.max(0, now - (before[cpu]?.[at] ?? 0)));
      return percentage(sum(spent) - sum(spent.slice(3, 5)), sum(spent));
    });
    return allOrFirst(each, shares);
  },
});

export const num_cpus = defineFunction({
  summary: "The number of the host's logical processors.",
  args: {},
  effect: 'reads-host',
  run: () => cpuTicks(true).length,
});

/** Reads /proc/meminfo once, and gives the bytes under a label. */
function readMemory(): (label: string) => number {
  const numbers = labelledNumbers(readSystemFile('/proc/meminfo'));
  return (label) => (numbers.get(label)?.[0] ?? 0) * 1024;
}

export const virtual_memory = defineFunction({
  summary: "The host's memory in bytes, and the `percent` of it that is not available.",
  args: {},
  effect: 'reads-host',
  run() {
    const bytes = readMemory();
    const [total, available, free] = [bytes('MemTotal'), bytes('MemAvailable'), bytes('MemFree')];
    const [buffers, cached] = [bytes('Buffers'), bytes('Cached') + bytes('SReclaimable')];
    const used = total - free - buffers - cached;
    return dict({
      total,
      available,
      percent: percentage(total - available, total),
      // A container may be shown the cache of its whole host.
      used: used < 0 ? total - free : used,
      free,
      active: bytes('Active'),
      inactive: bytes('Inactive'),
      buffers,
      cached,
      shared: bytes('Shmem'),
      slab: bytes('Slab'),
    });
  },
});

export const swap_memory = defineFunction({
  summary: "The host's swap space, and what has been swapped in and out since the boot, in bytes.",
  args: {},
  effect: 'reads-host',
  async run(_, context) {
    const bytes = readMemory();
    const [total, free] = [bytes('SwapTotal'), bytes('SwapFree')];
    const pages = labelledNumbers(readSystemFile('/proc/vmstat'));
    const pageBytes = Number(await runProgram(context, ['getconf', 'PAGESIZE']));
    const [sin, sout] = ['pswpin', 'pswpout'].map((key) => (pages.get(key)?.[0] ?? 0) * pageBytes);
    const used = total - free;
    return dict({ total, used, free, percent: percentage(used, total), sin, sout });
  },
});

export const total_physical_memory = defineFunction({
  summary: "The size of the host's memory, in bytes.",
  args: {},
  effect: 'reads-host',
  run: totalmem,
});

export const boot_time = defineFunction({
  summary: 'When the host booted, in seconds since 1970.',
  args: {
    time_format: scalarText
      .optional()
      .describe('A `strftime` format, such as `%Y-%m-%d`, to get the local time as text.'),
  },
  effect: 'reads-host',
  run: ({ time_format }) => (time_format ? strftime(bootTime(), time_format) : bootTime()),
});

function usageAt(path: string): Record<string, Value> {
  const { blocks, bfree, bavail, bsize } = statfsSync(path);
  const [used, free] = [(blocks - bfree) * bsize, bavail * bsize];
  return { total: blocks * bsize, used, free, percent: percentage(used, used + free) };
}

export const disk_usage = defineFunction({
  summary: 'The total, used and free bytes of a file system, and the `percent` that is used.',
  args: { path: absolutePath.describe('Any path in the file system.') },
  effect: 'reads-host',
  run: ({ path }) => toValue(usageAt(path)),
});

function partitions(all: boolean): Mount[] {
  // A type that needs no device is marked `nodev`, and so is ZFS.
  const types = rowsOf(readSystemFile('/proc/filesystems')).map(([first]) => first);
  return activeMounts().filter(({ fstype }) => all || fstype === 'zfs' || types.includes(fstype));
}

const describeMount = (mount: Mount): Record<string, Value> => ({
  device: mount.source,
  mountpoint: mount.point,
  fstype: mount.fstype,
  opts: [...new Set(optionsOf(mount))].join(),
});

const all = off.describe('Includes file systems with no device, such as `tmpfs` and NFS.');

export const disk_partitions = defineFunction({
  summary: 'The device, mount point, type and options of each mounted file system.',
  args: { all },
  effect: 'reads-host',
  run: (args) => partitions(args.all).map((mount) => dict(describeMount(mount))),
});

export const disk_partition_usage = defineFunction({
  summary: '`ps.disk_partitions`, with the `ps.disk_usage` of each.',
  args: { all },
  effect: 'reads-host',
  run: (args) =>
    partitions(args.all).map((mount) =>
      toValue({ ...describeMount(mount), ...usageAt(mount.point) }),
    ),
});

/** Adds up `columns` of the rows. Each is a position, and the factor that makes its unit. */
function totals(rows: string[][], columns: Record<string, [at: number, factor?: number]>): Value {
  const entries = Object.entries(columns).map(([name, [at, factor = 1]]) => [
    name,
    sum(rows.map((row) => Number(row[at]) * factor)),
  ]);
  return toValue(Object.fromEntries(entries));
}

export const network_io_counters = defineFunction({
  summary: 'The bytes, packets, errors and drops of all interfaces together, since the boot.',
  args: {
    interface: scalarText
      .optional()
      .describe('One interface to count. The result is False if there is no such interface.'),
  },
  effect: 'reads-host',
  run({ interface: name }) {
    const rows = rowsOf(readSystemFile('/proc/net/dev')?.replaceAll(':', ' '))
      .slice(2)
      .filter((row) => !name || row[0] === name);
    if (name && rows.length === 0) return new Outcome(false, 1);
    return totals(rows, {
      bytes_sent: [9],
      bytes_recv: [1],
      packets_sent: [10],
      packets_recv: [2],
      errin: [3],
      errout: [11],
      dropin: [4],
      dropout: [12],
    });
  },
});

/** A partition's traffic is counted in its disk's too. */
const isWholeDisk = (name: string): boolean =>
  existsSync(`/sys/block/${name.replaceAll('/', '!')}`);

export const disk_io_counters = defineFunction({
  summary: 'The reads and writes of all disks together, since the boot. Times are in milliseconds.',
  args: {
    device: scalarText
      .optional()
      .describe('One device to count, such as `sda1`. The result is False if there is none.'),
  },
  effect: 'reads-host',
  run({ device }) {
    const rows = rowsOf(readSystemFile('/proc/diskstats')).filter(([, , name = '']) =>
      device ? name === device : isWholeDisk(name),
    );
    if (device && rows.length === 0) return new Outcome(false, 1);
    return totals(rows, {
      read_count: [3],
      write_count: [7],
      read_bytes: [5, SECTOR_BYTES],
      write_bytes: [9, SECTOR_BYTES],
      read_time: [6],
      write_time: [10],
      read_merged_count: [4],
      write_merged_count: [8],
      busy_time: [12],
    });
  },
});

const LOGIN = /^(\S+) +(\S+) +(\d{4}-\d\d-\d\d \d\d:\d\d) +\S+ +(\d+|\?)(?: +\((.*)\))?/gm;

export const get_users = defineFunction({
  summary: 'Who is logged in, on which terminal, from which host, and since when.',
  args: {},
  differences: ['`started` is rounded down to the minute.'],
  effect: 'reads-host',
  async run(_, context) {
    const listing = await runProgram(context, ['who', '-u'], { env: { TZ: 'UTC' } });
    return Array.from(listing.matchAll(LOGIN), ([, name, terminal, time, pid, host = '']) => {
      const started = new Float(Date.parse(`${time}Z`) / 1000);
      return dict({ name, terminal, host, started, pid: Number(pid) || null });
    });
  },
});
