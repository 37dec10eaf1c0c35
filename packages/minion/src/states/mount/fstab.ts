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
  dumpNumber,
  fileSystem,
  fstabPath,
  fstabPoint,
  matchOn,
  mountOptions,
  passNumber,
} from '../../host/mounts/parameters.ts';

const mount_by = z
  .enum(['device', 'label', 'uuid', 'partlabel', 'partuuid'])
  .optional()
  .describe(
    'The form in which fstab names the device: `uuid` turns `/dev/sdb1` into `UUID=…`. Unless given, `name` is used as it is.',
  );

async function specOf(context: Context, name: string, kind?: string): Promise<string> {
  const device = await renameDevice(context, name, kind);
  if (!device) throw new BrineError(`Device ${name} cannot be converted to ${kind}`);
  return device;
}

export const fstab_present = defineState({
  summary: 'Keep an entry for a device in fstab.',
  args: {
    name: deviceName,
    fs_file: fstabPoint,
    fs_vfstype: fileSystem,
    fs_mntops: mountOptions,
    fs_freq: dumpNumber,
    fs_passno: passNumber,
    mount_by,
    config: fstabPath,
    mount: flag
      .default(true)
      .describe(
        'Also mounts an entry that is new, unless it is swap or its mount point is in use. A changed entry is not remounted.',
      ),
    match_on: matchOn,
    not_change: flag
      .default(false)
      .describe('Leaves an entry that `match_on` finds as it is, even if its other fields differ.'),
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
  summary: 'Keep the entry for a device and mount point out of fstab. It unmounts nothing.',
  args: {
    name: deviceName.describe('The device as the entry names it, such as `/dev/sdb1` or `UUID=…`.'),
    fs_file: fstabPoint,
    mount_by,
    config: fstabPath,
  },
  differences: ['A dry run with nothing to remove has the result True. Salt shows it as pending.'],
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
