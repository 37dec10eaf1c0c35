// Runs the programs of a custom state's dry run in a read-only mount namespace.
import { spawnSync } from 'node:child_process';
import { which } from '@brine/common/process/which.ts';
import { actionIn, TAKES_VALUE, UNIT_QUERY } from './acting-commands.ts';
import { activeMounts } from './mounts/active.ts';
import { WouldAct } from './would-act.ts';

/** Saved at load, since a JavaScript state's dry run patches `child_process`. */
const runSync = spawnSync;

/** Stands in for `systemctl`, and its links such as `reboot`, where a script runs it. */
const SYSTEMCTL = `#!/bin/sh
if [ "\${0##*/}" = systemctl ]; then
  verb=$(printf '%s\\n' "$@" | sed -E '/${TAKES_VALUE.source}/,+1d; /^-/d' | head -n 1)
  { [ -z "$verb" ] || echo "$verb" | grep -qE '${UNIT_QUERY.source}'; } && exec /dev/shm/.real/systemctl "$@"
fi
echo "$0 $*: Read-only file system" >&2; exit 1`;

/**
 * Its arguments are `mount`, `SYSTEMCTL`, the mount points, `--` and the program. With `bind`, a remount changes
 * this namespace alone. It fails for a mount that another one hides, which is then out of reach.
 */
const SCRIPT = `mount=$1 stand_in=$2; shift 2
while [ "$1" != -- ]; do
  "$mount" -nic -o remount,bind,ro "$1" 2>/dev/null || [ ! -w "$1" ] || exit 125
  shift
done; shift
"$mount" -ni -t tmpfs tmpfs /dev/shm 2>/dev/null && export TMPDIR=/dev/shm
if real=$(PATH=$PATH:/usr/bin:/bin command -v systemctl); then
  (PATH=/usr/bin:/bin; cd /dev/shm && mkdir .real && : >.real/systemctl &&
    printf '%s\\n' "$stand_in" >.systemctl && chmod 755 .real .systemctl &&
    "$mount" -ni --bind "$real" .real/systemctl && "$mount" -ni --bind .systemctl "$real") || exit 125
fi
exec "$@"`;

function prefix(): string[] {
  const writable = activeMounts().filter(({ flags }) => flags.includes('rw'));
  const points = [...new Set(writable.map(({ point }) => point))].sort();
  const namespace = [which('unshare') ?? 'unshare', '--mount', '--propagation=private'];
  const script = ['/bin/sh', '-c', SCRIPT, 'sh', which('mount') ?? 'mount', SYSTEMCTL];
  // Nothing that only looks needs to load a module, reboot or set the clock.
  const powers = [which('setpriv') ?? 'setpriv', '--bounding-set=-sys_module,-sys_boot,-sys_time'];
  return [...namespace, ...powers, ...script, ...points, '--'];
}

let permitted = false;

/** The words to put before `command`. Without the right to make a mount namespace, it cannot run. */
export function readOnlyPrefix(command: readonly unknown[]): string[] {
  // A server or the kernel would do the work, outside the namespace.
  const change = actionIn(command.map(String));
  if (change) throw new WouldAct(`${change} changes the host`);
  const words = prefix();
  const [program = '', ...args] = words;
  permitted ||= runSync(program, [...args, '/bin/sh', '-c', ':']).status === 0;
  if (permitted) return words;
  throw new WouldAct('it runs a command, and this host allows no read-only mount namespace');
}

/** Throws if a program was refused a write: its output may then differ from a real run's. */
export function checkWroteNothing(...outputs: (string | Buffer)[]): void {
  if (outputs.some((output) => output.includes('Read-only file system'))) {
    throw new WouldAct('a command tried to change a file');
  }
}
