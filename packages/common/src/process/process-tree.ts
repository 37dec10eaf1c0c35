import { readdirSync, readFileSync } from 'node:fs';
import { hasCode, unlessCode } from '../errors/error.ts';

interface Process {
  readonly pid: number;
  readonly parent: number;
  readonly session: number;
  readonly started: string;
}

function ignoringGone<T>(operation: () => T): T | undefined {
  return unlessCode(['ENOENT', 'ESRCH'], operation);
}

/** A live process, from the fields that proc(5) gives after its name. */
function inspect(pid: number): Process | undefined {
  const stat = ignoringGone(() => readFileSync(`/proc/${pid}/stat`, 'latin1'));
  const fields = stat?.slice(stat.lastIndexOf(')') + 2).split(' ');
  if (!fields || fields[0] === 'Z') return undefined;
  return { pid, parent: Number(fields[1]), session: Number(fields[3]), started: fields[19] ?? '' };
}

/** Whether any user's process has this pid. */
export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return !hasCode(error, 'ESRCH');
  }
}

/** Text that names one process and no other, though its pid be used again or the host rebooted. */
export function identify(pid: number): string | undefined {
  const boot = readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').slice(0, 8);
  const found = inspect(pid);
  return found && `${pid}:${found.started}:${boot}`;
}

/** The pid in `identity`, while that process lives. */
export function livePid(identity: string | undefined): number | undefined {
  const pid = Number.parseInt(identity ?? '', 10);
  return identity !== undefined && identify(pid) === identity ? pid : undefined;
}

/** A session's leader, its descendants, and the orphans left in its session. */
export function processTree(leader: number): Set<number> {
  const all = readdirSync('/proc').flatMap(
    (name) => (/^\d+$/.test(name) && inspect(Number(name))) || [],
  );
  const tree = new Set([leader]);
  // A set's iterator also visits what is added on the way.
  for (const pid of tree) {
    for (const other of all) if (other.parent === pid || other.session === pid) tree.add(other.pid);
  }
  return tree;
}

export function signalTree(leader: number, signal: number): void {
  for (const pid of processTree(leader)) ignoringGone(() => process.kill(pid, signal));
}
