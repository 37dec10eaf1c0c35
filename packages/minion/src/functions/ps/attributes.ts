import { totalmem } from 'node:os';
import { toValue } from '@brine/common/values/convert.ts';
import { Dict, dict, Float, type Value } from '@brine/common/values/value.ts';
import {
  bootTime,
  descriptorsOf,
  labelledNumbers,
  readProcessFile,
  readProcessLink,
  TICKS_PER_SECOND,
  userOf,
  type Process,
} from '../../host/processes.ts';

export const inSeconds = (ticks: number): Float => new Float(ticks / TICKS_PER_SECOND);

/** The first number after each label of one of the process's files. Null if it cannot be read. */
function counters(pid: number, file: string, labels: Record<string, string>): Dict | null {
  const text = readProcessFile(pid, file);
  if (!text) return null;
  const numbers = labelledNumbers(text);
  return new Dict(
    Object.entries(labels).map(([name, label]) => [name, toValue(numbers.get(label)?.[0] ?? 0)]),
  );
}

function idsOf(pid: number, label: 'Uid' | 'Gid'): Dict {
  const [real, effective, saved] = labelledNumbers(readProcessFile(pid, 'status')).get(label) ?? [];
  return dict({ real, effective, saved });
}

function memoryOf(pid: number): { rss: number } & Record<string, number> {
  const status = labelledNumbers(readProcessFile(pid, 'status'));
  const bytes = (...labels: string[]): number =>
    labels.reduce((sum, label) => sum + (status.get(label)?.[0] ?? 0) * 1024, 0);
  return {
    rss: bytes('VmRSS'),
    vms: bytes('VmSize'),
    shared: bytes('RssFile', 'RssShmem'),
    text: bytes('VmExe'),
    lib: 0,
    data: bytes('VmData', 'VmStk'),
    dirty: 0,
  };
}

function environmentOf(pid: number): Dict | null {
  const pairs = readProcessFile(pid, 'environ')?.matchAll(/([^\0=]+)=([^\0]*)/g);
  return pairs ? new Dict(Array.from(pairs, ([, name = '', value = '']) => [name, value])) : null;
}

/** What can be asked of a process, under psutil's names. What this user may not read is None. */
export const ATTRIBUTES = {
  pid: ({ pid }) => pid,
  ppid: ({ ppid }) => ppid,
  name: ({ name }) => name,
  cmdline: ({ cmdline }) => cmdline,
  status: ({ status }) => status,
  username: async ({ pid }) => (await userOf(pid)) ?? null,
  uids: ({ pid }) => idsOf(pid, 'Uid'),
  gids: ({ pid }) => idsOf(pid, 'Gid'),
  exe: ({ pid }) => readProcessLink(pid, 'exe') ?? null,
  cwd: ({ pid }) => readProcessLink(pid, 'cwd') ?? null,
  environ: ({ pid }) => environmentOf(pid),
  create_time: ({ started }) => inSeconds(bootTime() * TICKS_PER_SECOND + started),
  nice: ({ nice }) => nice,
  cpu_num: ({ processor }) => processor,
  cpu_times: ({ ticks }) =>
    new Dict(Object.entries(ticks).map(([name, count]) => [name, inSeconds(count)])),
  memory_info: ({ pid }) => toValue(memoryOf(pid)),
  memory_percent: ({ pid }) => new Float((100 * memoryOf(pid).rss) / totalmem()),
  num_threads: ({ threads }) => threads,
  num_fds: ({ pid }) => descriptorsOf(pid)?.size ?? null,
  num_ctx_switches: ({ pid }) =>
    counters(pid, 'status', {
      voluntary: 'voluntary_ctxt_switches',
      involuntary: 'nonvoluntary_ctxt_switches',
    }),
  io_counters: ({ pid }) =>
    counters(pid, 'io', {
      read_count: 'syscr',
      write_count: 'syscw',
      read_bytes: 'read_bytes',
      write_bytes: 'write_bytes',
      read_chars: 'rchar',
      write_chars: 'wchar',
    }),
} satisfies Record<string, (process: Process) => Value | Promise<Value>>;

export type Attribute = keyof typeof ATTRIBUTES;
