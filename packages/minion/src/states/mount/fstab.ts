import * as z from 'zod';
import { BrineError, failureOf } from '@brine/common/errors/error.ts';
import { noEffect } from '@brine/common/registry/bind-arguments.ts';
import { flag } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { change, changeWithoutPreview, defineState, unchanged } from '../../define/define-state.ts';
import { mountAt } from '../../host/mounts/active.ts';
import { renameDevice } from '../../host/mounts/devices.ts';
import { Fstab } from '../../host/mounts/fstab.ts';
import { attach } from '../../host/mounts/operations.ts';
import {
  deviceName,
  fileSystem,
  fstabNumber,
  fstabPath,
  fstabPoint,
  matchOn,
  mountOptions,
} from '../../host/mounts/parameters.ts';

const mount_by = z.enum(['device', 'label', 'uuid', 'partlabel', 'partuuid']).optional();

async function specOf(context: Context, name: string, kind?: string): Promise<string> {
  const device = await renameDevice(context, name, kind);
  if (!device) throw new BrineError(`Device ${name} cannot be converted to ${kind}`);
  return device;
}

export const fstab_present = defineState({
  summary: 'Keep an entry for the device `name` in fstab. A new one is mounted too.',
  args: {
    name: deviceName,
    fs_file: fstabPoint,
    fs_vfstype: fileSystem,
    fs_mntops: mountOptions,
    fs_freq: fstabNumber,
    fs_passno: fstabNumber,
    mount_by,
    config: fstabPath,
    mount: flag.default(true),
    match_on: matchOn,
    not_change: flag.default(false),
    fs_mount: noEffect,
  },
  async plan(args, context) {
    const { fs_file: name, fs_vfstype: fstype, fs_mntops: opts, config } = args;
    const device = await specOf(context, args.name, args.mount_by);
    const entry = { device, name, fstype, opts, dump: args.fs_freq, pass_num: args.fs_passno };
    const file = new Fstab(config);
    const status = file.set(entry, args.match_on, args.not_change);
    const saying = (what: string): string => `${name} entry ${what} in ${config}.`;
    if (status === 'present') {
      return unchanged(saying('was already'), saying('is already'));
    }
    const mounts = status === 'new' && args.mount && fstype !== 'swap' && !mountAt(name);
    const also = (verb: string): string => (mounts ? `\n${verb} ${args.name} on ${name}` : '');
    const [would, did] =
      status === 'new'
        ? [saying('will be written'), saying('added')]
        : [saying('will be updated'), saying('updated')];
    const comments = { would: would + also('Will mount'), did: did + also('Mounted') };
    return change(new Dict(), comments, async () => {
      await file.save();
      const fault = mounts ? await failureOf(attach(context, entry)) : undefined;
      const comment = fault && `${did}\nError while mounting: ${fault}`;
      return { result: !fault, changes: dict({ persist: status }), comment };
    });
  },
});

export const fstab_absent = defineState({
  summary: 'Keep the entry for the device `name` at `fs_file` out of fstab.',
  args: { name: deviceName, fs_file: fstabPoint, mount_by, config: fstabPath },
  async plan({ name, fs_file: point, mount_by: kind, config }, context) {
    const file = new Fstab(config);
    const listed = file.entries().some((entry) => entry.name === point);
    if (!listed || !file.remove(point, await specOf(context, name, kind))) {
      return unchanged(`${point} entry is already missing in ${config}.`);
    }
    const would = `${point} entry will be removed from ${config}.`;
    const did = `${point} entry removed from ${config}.`;
    return changeWithoutPreview(dict({ persist: 'removed' }), { would, did }, () => file.save());
  },
});
