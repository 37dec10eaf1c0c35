import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { flag } from '@brine/common/values/schemas.ts';
import { dict } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { defineState } from '../../define/define-state.ts';
import { mountAt } from '../../host/mounts/active.ts';
import { Fstab } from '../../host/mounts/fstab.ts';
import { detach } from '../../host/mounts/operations.ts';
import { deviceName, fstabPath, mountPoint } from '../../host/mounts/parameters.ts';
import { optionalName, unlessBlank } from '../../host/parameters.ts';
import { inSteps, saving, type Step } from './steps.ts';

const parameters = {
  name: mountPoint,
  device: unlessBlank(deviceName).describe(
    'The device that is expected there. Only its mount and its fstab entry are removed. Unless given, all at the mount point are.',
  ),
  config: fstabPath,
  persist: flag.default(false).describe("Also removes the mount point's entry from fstab."),
  user: optionalName.describe('The user who runs `umount`.'),
};
type Args = Arguments<typeof parameters>;

function liveStep(args: Args, context: Context): Step {
  const mount = mountAt(args.name);
  if (!mount) return { did: 'Target was already unmounted' };
  return {
    would: `Mount point ${args.name} is mounted but should not be`,
    did: 'Target was successfully unmounted',
    async act() {
      await detach(context, mount, args);
      // Several mounts may be stacked on the same point.
      for (let lower; !args.device && (lower = mountAt(args.name));)
        await detach(context, lower, args);
      return dict({ umount: true });
    },
  };
}

function persistStep({ name, device, config }: Args): Step {
  const file = new Fstab(config);
  if (!file.entries().some((entry) => entry.name === name)) return { did: 'fstab entry not found' };
  if (!file.remove(name, device)) return { did: `fstab entry for device ${device} not found` };
  return {
    would: `Mount point ${name} is unmounted but needs to be purged from ${config} to be made persistent`,
    did: 'Removed target from fstab',
    act: saving(file, 'purged'),
  };
}

export const unmounted = defineState({
  summary: 'Keep a mount point unmounted.',
  args: parameters,
  differences: [
    'With `device`, the state unmounts `name`, and fails if another device is mounted there. Salt unmounts the device, wherever it is.',
  ],
  plan: (args, context) => inSteps(liveStep(args, context), args.persist && persistStep(args)),
});
