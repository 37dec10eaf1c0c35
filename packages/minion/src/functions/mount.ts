import * as z from 'zod';
import { whole } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';
import { defineFunction, type FunctionTraits } from '../define/define-function.ts';
import { activeMounts, mountAt, mountHolding, type Mount } from '../host/mounts/active.ts';
import { findDevice, tagOf } from '../host/mounts/devices.ts';
import { Fstab } from '../host/mounts/fstab.ts';
import { activeSwaps, attach, detach, enableSwap, reattach } from '../host/mounts/operations.ts';
import {
  deviceName,
  fileSystem,
  fstabNumber,
  fstabPath,
  fstabPoint,
  matchOn,
  mountOptions,
  mountPoint,
} from '../host/mounts/parameters.ts';
import { absolutePath, off, optionalName, unlessBlank } from '../host/parameters.ts';
import { runProgram } from '../host/program.ts';

export const traits: FunctionTraits = { editsFiles: true };

const util = z.literal('mount', 'Brine supports only `mount`').optional();

const mountParameters = {
  name: mountPoint,
  device: unlessBlank(deviceName),
  mkmnt: off,
  fstype: unlessBlank(fileSystem),
  opts: mountOptions,
  user: optionalName,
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
  summary: 'What is mounted, by mount point.',
  args: { extended: off },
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
  args: { name: fstabPoint },
  effect: 'reads-host',
  run: ({ name }) => mountAt(name) !== undefined,
});

export const get_mount_from_path = defineFunction({
  summary: 'The mount point under which a path lies.',
  args: { path: absolutePath },
  effect: 'reads-host',
  run: ({ path }) => mountHolding(path)?.point ?? '/',
});

export const get_device_from_path = defineFunction({
  summary: 'The device on which a path lies.',
  args: { path: absolutePath },
  effect: 'reads-host',
  run: ({ path }) => mountHolding(path)?.source ?? null,
});

export const mount = defineFunction({
  summary: 'Mount a device, or without one what fstab gives for the mount point.',
  args: { ...mountParameters, util },
  effect: 'changes-host',
  run: (args, context) => attach(context, args).then(() => true),
});

export const remount = defineFunction({
  summary: 'Mount a device again with these options, or for the first time.',
  args: { ...mountParameters, device: deviceName },
  effect: 'changes-host',
  run: (args, context) => (mountAt(args.name) ? reattach : attach)(context, args).then(() => true),
});

export const umount = defineFunction({
  summary: 'Unmount what is at a mount point; with `device`, only if it is that.',
  args: { name: mountPoint, device: unlessBlank(deviceName), user: optionalName, util },
  effect: 'changes-host',
  async run({ name, device, user }, context) {
    const mounted = mountAt(name);
    if (!mounted) return `${name} does not have anything mounted`;
    await detach(context, mounted, { device, user });
    return true;
  },
});

export const fstab = defineFunction({
  summary: 'The entries of fstab by mount point. One that repeats gains a `_`.',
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
  summary: 'Set an entry of fstab. The answer is `new`, `change` or `present`.',
  args: {
    name: fstabPoint,
    device: deviceName,
    fstype: fileSystem,
    opts: mountOptions,
    dump: fstabNumber,
    pass_num: fstabNumber,
    config: fstabPath,
    test: off,
    match_on: matchOn,
    not_change: off,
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
  summary: 'Remove an entry from fstab.',
  args: { name: fstabPoint, device: deviceName.optional(), config: fstabPath },
  effect: 'changes-host',
  async run({ name, device, config }) {
    const file = new Fstab(config);
    if (file.remove(name, device)) await file.save();
    return true;
  },
});

export const swaps = defineFunction({
  summary: 'The swap areas in use.',
  args: {},
  effect: 'reads-host',
  run: () => new Dict(activeSwaps()),
});

export const swapon = defineFunction({
  summary: 'Start using a swap area.',
  args: { name: deviceName, priority: whole.optional() },
  effect: 'changes-host',
  async run({ name, priority }, context) {
    const path = (await findDevice(context, name)) ?? name;
    const stats = activeSwaps().get(path);
    return dict({ stats: stats ?? (await enableSwap(context, path, priority)), new: !stats });
  },
});

export const swapoff = defineFunction({
  summary: 'Stop using a swap area. The answer is None if it was not in use.',
  args: { name: deviceName },
  effect: 'changes-host',
  async run({ name }, context) {
    const path = (await findDevice(context, name)) ?? name;
    if (!activeSwaps().has(path)) return null;
    await runProgram(context, ['swapoff', '--', path]);
    return true;
  },
});
