import { Dict, dict, Float, integer, type Value } from '@brine/common/values/value.ts';
import { defineFunction, type FunctionDefinition } from '../../define/define-function.ts';
import { rowsOf } from '../../host/program.ts';
import { readSystemFile } from '../../host/system-file.ts';

type Entry = readonly [string, Value];

const CPU = 'user nice system idle iowait irq softirq steal';
const DISK =
  'major minor device reads_issued reads_merged sectors_read ms_spent_reading writes_completed writes_merged sectors_written ms_spent_writing io_in_progress ms_spent_in_io weighted_ms_spent_in_io';
const LINK =
  'iface rx_bytes rx_packets rx_errs rx_drop rx_fifo rx_frame rx_compressed rx_multicast tx_bytes tx_packets tx_errs tx_drop tx_fifo tx_colls tx_carrier tx_compressed';

const counter = (word = ''): Value => (/^-?\d+$/.test(word) ? integer(BigInt(word)) : word);

const named = (names: string, words: readonly string[]): Dict =>
  new Dict(names.split(' ').map((name, at) => [name, counter(words[at])]));

const fromProc = (
  summary: string,
  file: string,
  parse: (text: string) => Entry[],
): FunctionDefinition =>
  defineFunction({
    summary,
    args: {},
    effect: 'reads-host',
    run: () => new Dict(parse(readSystemFile(`/proc/${file}`) ?? '')),
  });

export const loadavg = fromProc('The load averages over 1, 5 and 15 minutes.', 'loadavg', (text) =>
  [1, 5, 15].map((minutes, at) => [`${minutes}-min`, new Float(Number(text.split(' ')[at]))]),
);

export const meminfo = fromProc(
  'Each figure of `/proc/meminfo`, with its `value` and `unit`.',
  'meminfo',
  (text) =>
    rowsOf(text).map(([name = '', value, unit]) => [name.replace(':', ''), dict({ value, unit })]),
);

export const cpuinfo = fromProc(
  'The fields of `/proc/cpuinfo` for the last processor that it lists.',
  'cpuinfo',
  (text) =>
    Array.from(text.matchAll(/^(.*?)[ \t]*:[ \t]*(.*)/gm), ([, name = '', value = '']) => [
      name,
      name === 'flags' ? rowsOf(value).flat() : value.trimEnd(),
    ]),
);

export const cpustats = fromProc(
  'The counters of `/proc/stat`: processor time, interrupts and context switches since boot.',
  'stat',
  (text) =>
    rowsOf(text).map(([name = '', ...words]) => {
      const [total = null, ...each] = words.map(counter);
      if (name === 'intr') return [name, dict({ total, irqs: each })];
      if (name === 'softirq') return [name, dict({ total, softirqs: each })];
      return [name, name === 'cpu' ? named(CPU, words) : total];
    }),
);

export const vmstats = fromProc(
  'The virtual memory counters of `/proc/vmstat`.',
  'vmstat',
  (text) => rowsOf(text).map(([name = '', count]) => [name, counter(count)]),
);

export const diskstats = fromProc(
  'The reads, writes and I/O time of each block device since boot.',
  'diskstats',
  (text) => rowsOf(text).map((words) => [words[2] ?? '', named(DISK, words)]),
);

export const netdev = fromProc(
  'The bytes, packets and errors that each network interface has received and sent.',
  'net/dev',
  (text) =>
    rowsOf(text.replaceAll(':', ' '))
      .slice(2)
      .map((words) => [words[0] ?? '', named(LINK, words)]),
);

export const netstats = fromProc(
  'The extended TCP and IP counters of `/proc/net/netstat`.',
  'net/netstat',
  (text) =>
    Array.from(
      text.matchAll(/^(\w+): (.*)\n\1: (.*)/gm),
      ([, group = '', names = '', counts = '']) => [group, named(names, counts.split(' '))],
    ),
);
