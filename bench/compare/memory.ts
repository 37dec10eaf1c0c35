// What a daemon would take on a host of its own. Summing its processes' RSS would count the pages
// that they share many times, and summing PSS would split Node's or Python's pages among daemons.
import { closeSync, openSync, readFileSync, readSync } from 'node:fs';
import { processTree } from '@brine/common/process/process-tree.ts';

/** Bits of an entry of /proc/PID/pagemap: the page is in memory, and it is a file's or shared. */
const PRESENT_AND_SHAREABLE = (1n << 63n) | (1n << 61n);
const ENTRY_BYTES = 8;
const MAPPING = /^(\w+)-(\w+) \S+ (\w+) (\S+ [1-9]\d*) /gm;

const kilobytes = (text: string, field: string): number =>
  Number(new RegExp(`^${field}:\\s*(\\d+)`, 'm').exec(text)?.[1]);

const PAGE_BYTES = kilobytes(readFileSync('/proc/self/smaps', 'utf8'), 'KernelPageSize') * 1024;

/** Names each page of a file that the process has in memory, by device, inode and number. */
function* filePages(pid: number): Generator<string> {
  const pagemap = openSync(`/proc/${pid}/pagemap`, 'r');
  for (const [, ...fields] of readFileSync(`/proc/${pid}/maps`, 'utf8').matchAll(MAPPING)) {
    const [start = 0, end = 0, offset = 0] = fields.map((hex) => parseInt(hex, 16) / PAGE_BYTES);
    const entries = new BigUint64Array(end - start);
    readSync(pagemap, entries, 0, entries.byteLength, start * ENTRY_BYTES);
    for (const [i, entry] of entries.entries()) {
      const counts = (entry & PRESENT_AND_SHAREABLE) === PRESENT_AND_SHAREABLE;
      if (counts) yield `${fields[3]} ${offset + i}`;
    }
  }
  closeSync(pagemap);
}

/** In MB of 1,024 KB, as `top` and `free` count. */
export function daemonMb(leader: number): number {
  const pids = [...processTree(leader)];
  const files = new Set(pids.flatMap((pid) => [...filePages(pid)]));
  // Only a daemon's own forks can share these, so their shares add up to each page once.
  const anonymous = pids
    .map((pid) => kilobytes(readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'), 'Pss_Anon'))
    .reduce((a, b) => a + b);
  return (anonymous + (files.size * PAGE_BYTES) / 1024) / 1024;
}
