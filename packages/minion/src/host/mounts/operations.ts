import { existsSync } from 'node:fs';
import { BrineError } from '@brine/common/errors/error.ts';
import { unescapeField } from '@brine/common/files/bind-mounts.ts';
import { dict, type Dict } from '@brine/common/values/value.ts';
import { findUser } from '../accounts/lookup.ts';
import { runCommand } from '../command.ts';
import { makeFolders } from '../files/folders.ts';
import type { Host } from '../host.ts';
import { withPrivateFile } from '../private-file.ts';
import { checked, rowsOf, runProgram, systemVariables } from '../program.ts';
import { readSystemFile } from '../system-file.ts';
import { mountAt, type Mount } from './active.ts';
import { isMountOf } from './devices.ts';

export interface MountRequest {
  readonly name: string;
  /** Without one, fstab says what to mount. */
  readonly device?: string;
  readonly fstype?: string;
  readonly opts: readonly string[];
  readonly mkmnt?: boolean;
  readonly user?: string;
}

export async function makeMountPoint({ name, user }: MountRequest): Promise<void> {
  const owner = user === undefined ? undefined : await findUser(user);
  if (user && !owner) throw new BrineError(`User '${user}' is not available`);
  makeFolders(name, { uid: owner?.uid });
}

const SECRET_OPTIONS = new Map([
  ['cifs', /^pass(word)?=./],
  ['smb3', /^pass(word)?=./],
  ['ceph', /^secret=./],
]);

/** Uses `runCommand`, since a mount helper may be a script or daemon that needs a login. */
async function runMounter(
  host: Host,
  argv: readonly string[],
  runas: string | undefined,
  variables?: Record<string, string>,
): Promise<void> {
  const env = { ...systemVariables(host), ...variables };
  const ran = await runCommand(host, argv, { runas, cwd: '/', env });
  checked(argv, { ...ran, code: ran.retcode });
}

/** Runs `mount`, keeping a CIFS or Ceph password out of the process list. */
function runMount(host: Host, request: MountRequest): Promise<void> {
  const { name, device, fstype = '', opts, user } = request;
  const run = (options: readonly string[], env?: Record<string, string>): Promise<void> => {
    const type = fstype ? ['-t', fstype] : [];
    const words = device ? ['-o', options.join(',') || 'defaults', ...type, '--', device] : ['--'];
    return runMounter(host, ['mount', ...words, name], user, env);
  };
  const hiding = SECRET_OPTIONS.get(fstype);
  const option = opts.findLast((each) => hiding?.test(each));
  if (!option) return run(opts);
  const secret = option.replace(/^\w+=/, '');
  const others = opts.filter((each) => !hiding?.test(each));
  if (fstype !== 'ceph') return run(others, { PASSWD: secret });
  return withPrivateFile({ content: secret, mode: 0o400 }, (path) =>
    run([...others, `secretfile=${path}`]),
  );
}

export async function attach(host: Host, request: MountRequest): Promise<void> {
  const { name } = request;
  if (request.mkmnt && !existsSync(name)) await makeMountPoint(request);
  await runMount(host, request);
  // With `nofail`, mount succeeds though the device is missing.
  if (!mountAt(name)) throw new BrineError(`mount left nothing mounted at ${name}`);
}

export function reattach(host: Host, request: MountRequest): Promise<void> {
  return attach(host, { ...request, opts: [...request.opts, 'remount'] });
}

/** With `device`, it is an error if the mount is of any other. */
export async function detach(
  host: Host,
  mount: Mount,
  { device, user, lazy }: Pick<MountRequest, 'device' | 'user'> & { readonly lazy?: boolean },
): Promise<void> {
  if (device && !(await isMountOf(host, mount, device))) {
    throw new BrineError(`${mount.source} is mounted at ${mount.point}, not ${device}`);
  }
  await runMounter(host, ['umount', ...(lazy ? ['--lazy'] : []), '--', mount.point], user);
}

/** The type, size, use and priority of each active swap area, by its real path. */
export function activeSwaps(): Map<string, Dict> {
  const rows = rowsOf(readSystemFile('/proc/swaps')).slice(1);
  return new Map(
    rows.map(([path = '', type, size, used, priority]) => [
      unescapeField(path),
      dict({ type, size, used, priority }),
    ]),
  );
}

/** Returns the area's entry in `activeSwaps`. */
export async function enableSwap(host: Host, path: string, priority?: number): Promise<Dict> {
  const rank = priority === undefined ? [] : ['-p', String(priority)];
  await runProgram(host, ['swapon', ...rank, '--', path]);
  const figures = activeSwaps().get(path);
  if (!figures) throw new BrineError(`the kernel does not list ${path} as swap`);
  return figures;
}
