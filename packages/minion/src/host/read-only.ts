// Runs the programs of a custom state's dry run in a read-only mount namespace.
import { spawnSync } from 'node:child_process';
import { which } from '@brine/common/process/which.ts';
import { activeMounts } from './mounts/active.ts';
import { serviceChangeIn } from './service-commands.ts';
import { WouldAct } from './would-act.ts';

/** Saved at load, since a JavaScript state's dry run patches `child_process`. */
const runSync = spawnSync;

/**
 * Its arguments are `mount`, the mount points, `--` and the program. With `bind`, a remount changes
 * this namespace alone. It fails for a mount that another one hides, which is then out of reach.
 */
const SCRIPT = `mount=$1; shift
while [ "$1" != -- ]; do
  "$mount" -nic -o remount,bind,ro "$1" 2>/dev/null || [ ! -w "$1" ] || exit 125
  shift
done; shift
"$mount" -ni -t tmpfs tmpfs /dev/shm 2>/dev/null && export TMPDIR=/dev/shm
exec "$@"`;

function prefix(): string[] {
  const writable = activeMounts().filter(({ flags }) => flags.includes('rw'));
  const points = [...new Set(writable.map(({ point }) => point))].sort();
  const namespace = [which('unshare') ?? 'unshare', '--mount', '--propagation=private'];
  return [...namespace, '/bin/sh', '-c', SCRIPT, 'sh', which('mount') ?? 'mount', ...points, '--'];
}

let permitted = false;

/** The words to put before `command`. Without the right to make a mount namespace, it cannot run. */
export function readOnlyPrefix(command: readonly unknown[]): string[] {
  // systemd would do the work, outside the namespace.
  const change = serviceChangeIn(command.map(String));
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
