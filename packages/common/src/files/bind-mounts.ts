// Finds out whether a single file is mounted somewhere, as into a container.
import { readdirSync, readFileSync, readlinkSync, statSync, type Stats } from 'node:fs';
import { basename } from 'node:path';
import { unlessExpected } from '../errors/error.ts';

/** How long what was read about a process or a namespace is taken to hold. */
const FRESH_MS = 2000;

interface Mount {
  /** The name of what is mounted, in its own file system. */
  readonly name: string;
  readonly point: string;
}

const namespaces = new Map<string, string | undefined>();
const mounts = new Map<string, Mount[]>();
let readAt = -Infinity;

const namespaceOf = (pid: string, kind: 'mnt' | 'user'): string | undefined =>
  unlessExpected(() => readlinkSync(`/proc/${pid}/ns/${kind}`));

/** The kernel and fstab write a space as `\040`. */
export const unescapeField = (field = ''): string =>
  field.replace(/\\([01][0-7]{2})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8)));

function mountsOf(pid: string): Mount[] {
  const table = unlessExpected(() => readFileSync(`/proc/${pid}/mountinfo`, 'utf8')) ?? '';
  return table.split('\n').flatMap((line) => {
    const [, , , root, point] = line.split(' ', 5);
    return root === '/'
      ? []
      : [{ name: basename(unescapeField(root)), point: unescapeField(point) }];
  });
}

/** One process of each mount namespace, with the mounts that it sees. */
function* views(): Generator<[pid: string, mounts: Mount[]], void> {
  yield ['self', mountsOf('self')];
  if (performance.now() - readAt > FRESH_MS) {
    namespaces.clear();
    mounts.clear();
    readAt = performance.now();
  }
  const seen = new Set([undefined, namespaceOf('self', 'mnt')]);
  for (const pid of unlessExpected(() => readdirSync('/proc')) ?? []) {
    if (!/^\d/.test(pid)) continue;
    if (!namespaces.has(pid)) namespaces.set(pid, namespaceOf(pid, 'mnt'));
    const namespace = namespaces.get(pid);
    if (namespace === undefined || seen.has(namespace)) continue;
    seen.add(namespace);
    const found = mounts.get(namespace) ?? mountsOf(pid);
    mounts.set(namespace, found);
    yield [pid, found];
  }
}

/**
 * Any user can mount a file in a user namespace of their own, and so keep hold of one that was
 * closed to them later. Such a mount counts only for a file that is theirs, or that all may read.
 */
function counts(pid: string, file: Stats): boolean {
  if (file.mode & 0o004 || namespaceOf(pid, 'user') === namespaceOf('self', 'user')) return true;
  return file.uid !== 0 && unlessExpected(() => statSync(`/proc/${pid}`))?.uid === file.uid;
}

/** Whether the file at `path`, which has the status `file`, is the source of a bind mount. */
export function isBindMounted(path: string, file: Stats): boolean {
  const name = basename(path);
  for (const [pid, found] of views()) {
    for (const mount of found) {
      if (mount.name !== name || !counts(pid, file)) continue;
      const stats = unlessExpected(() => statSync(`/proc/${pid}/root${mount.point}`));
      if (stats?.ino === file.ino && stats.dev === file.dev) return true;
    }
  }
  return false;
}
