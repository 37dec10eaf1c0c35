import * as z from 'zod';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { flag, whole } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';
import { defineFunction, type FunctionTraits } from '../define/define-function.ts';
import { activeMounts, mountAt, mountHolding, type Mount } from '../host/mounts/active.ts';
import { findDevice, tagOf } from '../host/mounts/devices.ts';
import { Fstab } from '../host/mounts/fstab.ts';
import { activeSwaps, attach, detach, enableSwap, reattach } from '../host/mounts/operations.ts';
import {
  deviceName,
  dumpNumber,
  fileSystem,
  fstabPath,
  fstabPoint,
  matchOn,
  mountOptions,
  mountPoint,
  passNumber,
} from '../host/mounts/parameters.ts';
import { absolutePath, off, optionalName, unlessBlank } from '../host/parameters.ts';
import { runProgram } from '../host/program.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Mount and unmount file systems, turn swap on and off, and read or edit `/etc/fstab`.',
  example: `
brine '*' mount.active
brine '*' mount.mount /srv/cache tmpfs mkmnt=True fstype=tmpfs opts=size=1G
brine '*' mount.umount /srv/cache`,
  guide: 'system.md#mounts',
  differences: [
    "When a function such as `mount.mount` or `mount.umount` fails, that is an error. Salt returns the error's text as the value.",
  ],
};

export const traits: FunctionTraits = { editsFiles: true };

const util = z
  .literal('mount', 'Brine supports only `mount`')
  .optional()
  .describe('The program that mounts and unmounts. Brine supports no other.');

const mountParameters = {
  name: mountPoint,
  device: unlessBlank(deviceName).describe(
    "What to mount, such as `/dev/sdb1` or `UUID=…`. Unless given, the mount point's fstab entry is mounted, and `fstype` and `opts` are ignored.",
  ),
  mkmnt: off.describe('Creates the mount point if it is missing.'),
  fstype: unlessBlank(fileSystem).describe(
    'The type of file system, such as `ext4`. Unless given, `mount` works it out.',
  ),
  opts: mountOptions,
  user: optionalName.describe(
    'The user who runs `mount`, and who owns a mount point that `mkmnt` creates.',
  ),
};

function describeBriefly({ source, fstype, flags, superOptions }: Mount): Dict {
  const [access = '', ...own] = superOptions;
  const opts = [access === 'ro' ? access : (flags[0] ?? access), ...flags.slice(1), ...own];
  return dict({ device: source, alt_device: source, fstype, opts });
}

async function describeFully(context: Context, mount: Mount): Promise<Dict> {
  const [major, minor] = mount.numbers.split(':');
  const tag = async (name: string): Promise<string | undefined> =>
    mount.source.startsWith('/dev/') ? tagOf(context, mount.source, name) : undefined;
  return dict({
    mountid: mount.id,
    parentid: mount.parent,
    major,
    minor,
    root: mount.root,
    opts: [...mount.flags],
    fstype: mount.fstype,
    device: mount.source,
    alt_device: mount.source,
    superopts: [...mount.superOptions],
    device_uuid: (await tag('UUID'))?.toLowerCase() ?? null,
    device_label: (await tag('LABEL')) ?? null,
  });
}

export const active = defineFunction({
  summary: 'The device, type and options of each mounted file system, by mount point.',
  args: {
    extended: off.describe(
      "Adds the mount's ids, the device's numbers, UUID and label, and lists the file system's own options apart, as `superopts`.",
    ),
  },
  effect: 'reads-host',
  async run({ extended }, context) {
    const all = new Dict();
    for (const one of activeMounts()) {
      all.set(one.point, extended ? await describeFully(context, one) : describeBriefly(one));
    }
    return all;
  },
});

export const is_mounted = defineFunction({
  summary: 'Whether something is mounted at a path.',
  args: { name: fstabPoint.describe('The mount point to check, such as `/srv/data`.') },
  effect: 'reads-host',
  run: ({ name }) => mountAt(name) !== undefined,
});

export const get_mount_from_path = defineFunction({
  summary: 'The mount point under which a path lies.',
  args: {
    path: absolutePath.describe(
      'The absolute path of any file or folder. Symbolic links are followed.',
    ),
  },
  effect: 'reads-host',
  run: ({ path }) => mountHolding(path)?.point ?? '/',
});

export const get_device_from_path = defineFunction({
  summary: 'The device on which a path lies.',
  args: {
    path: absolutePath.describe(
      'The absolute path of any file or folder. Symbolic links are followed.',
    ),
  },
  effect: 'reads-host',
  run: ({ path }) => mountHolding(path)?.source ?? null,
});

export const mount = defineFunction({
  summary: 'Mount a file system, without changing fstab.',
  args: { ...mountParameters, util },
  effect: 'changes-host',
  run: (args, context) => attach(context, args).then(() => true),
});

export const remount = defineFunction({
  summary: 'Remount a file system with these options, or mount it if it is not mounted.',
  args: { ...mountParameters, device: deviceName },
  effect: 'changes-host',
  run: (args, context) => (mountAt(args.name) ? reattach : attach)(context, args).then(() => true),
});

export const umount = defineFunction({
  summary:
    'Unmount what is at a mount point. Returns True, or a sentence if nothing is mounted there.',
  args: {
    name: mountPoint,
    device: unlessBlank(deviceName).describe(
      'The device that is expected there. It is an error if another is mounted.',
    ),
    user: optionalName.describe('The user who runs `umount`.'),
    util,
    lazy: flag
      .default(false)
      .describe(
        'Detach the file system now even if it is busy. Programs that use it keep it until they let go.',
      ),
  },
  effect: 'changes-host',
  async run({ name, device, user, lazy }, context) {
    const mounted = mountAt(name);
    if (!mounted) return `${name} does not have anything mounted`;
    await detach(context, mounted, { device, user, lazy });
    return true;
  },
});

export const fstab = defineFunction({
  summary:
    'The entries of fstab, by mount point. If a mount point repeats, the later key has a `_` added.',
  args: { config: fstabPath },
  effect: 'reads-host',
  run({ config }) {
    const all = new Dict();
    for (const { name, device, fstype, opts, dump, pass_num } of new Fstab(config).entries()) {
      let key = name;
      while (all.has(key)) key += '_';
      all.set(key, dict({ device, fstype, opts: [...opts], dump: `${dump}`, pass: `${pass_num}` }));
    }
    return all;
  },
});

export const set_fstab = defineFunction({
  summary:
    'Add or change an entry of fstab. Returns `new`, `change`, or `present` if there was nothing to do.',
  args: {
    name: fstabPoint,
    device: deviceName,
    fstype: fileSystem,
    opts: mountOptions,
    dump: dumpNumber,
    pass_num: passNumber,
    config: fstabPath,
    test: off.describe('Returns the answer without writing the file.'),
    match_on: matchOn,
    not_change: off.describe(
      'Leaves an entry that `match_on` finds as it is, even if its other fields differ.',
    ),
  },
  effect: 'changes-host',
  async run(args) {
    const file = new Fstab(args.config);
    const status = file.set(args, args.match_on, args.not_change);
    if (status !== 'present' && !args.test) await file.save();
    return status;
  },
});

export const rm_fstab = defineFunction({
  summary: "Remove a mount point's entries from fstab. Returns True, also if there were none.",
  args: {
    name: fstabPoint,
    device: deviceName
      .optional()
      .describe('Removes only the entry for this device, as fstab spells it.'),
    config: fstabPath,
  },
  effect: 'changes-host',
  async run({ name, device, config }) {
    const file = new Fstab(config);
    if (file.remove(name, device)) await file.save();
    return true;
  },
});

export const swaps = defineFunction({
  summary: 'The type, size, use and priority of each swap area that is in use, by path.',
  args: {},
  effect: 'reads-host',
  run: () => new Dict(activeSwaps()),
});

export const swapon = defineFunction({
  summary:
    'Start using a swap area. Returns its figures as `stats`, and as `new` whether it had to be turned on.',
  args: {
    name: deviceName.describe('The swap file or device: a path, `UUID=…` or `LABEL=…`.'),
    priority: whole
      .optional()
      .describe(
        "The area's rank: the kernel fills those with a higher one first. It is not applied to an area that is already in use.",
      ),
  },
  effect: 'changes-host',
  async run({ name, priority }, context) {
    const path = (await findDevice(context, name)) ?? name;
    const stats = activeSwaps().get(path);
    return dict({ stats: stats ?? (await enableSwap(context, path, priority)), new: !stats });
  },
});

export const swapoff = defineFunction({
  summary: 'Stop using a swap area. Returns True, or None if it was not in use.',
  args: { name: deviceName.describe('The swap file or device: a path, `UUID=…` or `LABEL=…`.') },
  effect: 'changes-host',
  async run({ name }, context) {
    const path = (await findDevice(context, name)) ?? name;
    if (!activeSwaps().has(path)) return null;
    await runProgram(context, ['swapoff', '--', path]);
    return true;
  },
});
