// Reads processes from /proc. proc(5) gives the formats.
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { basename } from 'node:path';
import { unlessCode } from '@brine/common/errors/error.ts';
import { findUser } from './accounts/lookup.ts';
import { readSystemFile } from './system-file.ts';

/** The unit of processor times in /proc, on every architecture that Node runs on. */
export const TICKS_PER_SECOND = 100;
/** The kernel cuts a process's name to this length. */
const NAME_LENGTH = 15;

/** psutil's words for the kernel's letters. */
export const STATUSES: Readonly<Record<string, string>> = {
  R: 'running',
  S: 'sleeping',
  D: 'disk-sleep',
  T: 'stopped',
  t: 'tracing-stop',
  Z: 'zombie',
  X: 'dead',
  I: 'idle',
  P: 'parked',
};

export interface Process {
  readonly pid: number;
  readonly ppid: number;
  readonly name: string;
  /** Empty for a kernel thread or a zombie. */
  readonly cmdline: string[];
  readonly status: string;
  readonly nice: number;
  readonly threads: number;
  /** The processor that it last ran on. */
  readonly processor: number;
  /** When it started, in ticks since the boot. */
  readonly started: number;
  readonly ticks: Record<
    'user' | 'system' | 'children_user' | 'children_system' | 'iowait',
    number
  >;
}

/** Undefined if the process has ended, or this user may not look. */
const unlessHidden = <T>(read: () => T): T | undefined =>
  unlessCode(['ENOENT', 'ESRCH', 'EACCES', 'EPERM'], read);

export const readProcessFile = (pid: number, name: string): string | undefined =>
  unlessHidden(() => readFileSync(`/proc/${pid}/${name}`, 'utf8'));

export const readProcessLink = (pid: number, name: string): string | undefined =>
  unlessHidden(() => readlinkSync(`/proc/${pid}/${name}`));

export function processIds(): number[] {
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .map(Number)
    .sort((a, b) => a - b);
}

function parseCommandLine(text: string): string[] {
  const words = text.replace(/\0+$/, '').split('\0');
  // A program that sets its own title, as nginx does, leaves one text with spaces.
  return words.length > 1 ? words : (text.match(/[^ \0]+/g) ?? []);
}

/** Undefined if there is no such process. */
export function readProcess(pid: number): Process | undefined {
  const stat = readProcessFile(pid, 'stat');
  if (!stat) return undefined;
  const nameEnd = stat.lastIndexOf(')');
  const fields = stat.slice(nameEnd + 2).split(' ');
  /** By its number in proc(5). */
  const field = (number: number): number => Number(fields[number - 3] ?? 0);
  const cmdline = parseCommandLine(readProcessFile(pid, 'cmdline') ?? '');
  const name = stat.slice(stat.indexOf('(') + 1, nameEnd);
  const program = basename(cmdline[0] ?? '');
  return {
    pid,
    ppid: field(4),
    name: name.length >= NAME_LENGTH && program.startsWith(name) ? program : name,
    cmdline,
    status: STATUSES[fields[0] ?? ''] ?? '?',
    nice: field(19),
    threads: field(20),
    processor: field(39),
    started: field(22),
    ticks: {
      user: field(14),
      system: field(15),
      children_user: field(16),
      children_system: field(17),
      iowait: field(42),
    },
  };
}

/** Every process, by ascending pid. */
export function allProcesses(): Process[] {
  return processIds().flatMap((pid) => readProcess(pid) ?? []);
}

/** The numbers on each line of a file such as `status`, `io` or `meminfo`, by the line's label. */
export function labelledNumbers(text = ''): Map<string, number[]> {
  return new Map(
    Array.from(text.matchAll(/^([^\s:]+):?[ \t]+(\d.*)$/gm), ([, label = '', rest = '']) => [
      label,
      (rest.match(/\d+/g) ?? []).map(Number),
    ]),
  );
}

/** The name of a process's real user, or the uid as text if that has no name. */
export async function userOf(pid: number): Promise<string | undefined> {
  const [uid] = labelledNumbers(readProcessFile(pid, 'status')).get('Uid') ?? [];
  return uid === undefined ? undefined : ((await findUser(uid))?.name ?? String(uid));
}

/** What each of a process's descriptors is open on: a path, or text such as `socket:[123]`. */
export function descriptorsOf(pid: number): Map<number, string> | undefined {
  const names = unlessHidden(() => readdirSync(`/proc/${pid}/fd`));
  return names && new Map(names.map((fd) => [Number(fd), readProcessLink(pid, `fd/${fd}`) ?? '']));
}

/** When the host booted, in seconds since 1970. */
export function bootTime(): number {
  return labelledNumbers(readSystemFile('/proc/stat')).get('btime')?.[0] ?? 0;
}
