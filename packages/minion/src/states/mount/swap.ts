import { flag } from '@brine/common/values/schemas.ts';
import type { Context } from '../../define/context.ts';
import { defineState } from '../../define/define-state.ts';
import { findDevice } from '../../host/mounts/devices.ts';
import { Fstab } from '../../host/mounts/fstab.ts';
import { activeSwaps, enableSwap } from '../../host/mounts/operations.ts';
import { deviceName, fstabPath } from '../../host/mounts/parameters.ts';
import { entryStep, inSteps, type Step } from './steps.ts';

const SWAP_ENTRY = { name: 'none', fstype: 'swap', opts: ['defaults'], dump: 0, pass_num: 0 };

function liveStep(context: Context, name: string, path: string): Step {
  if (activeSwaps().has(path)) return { did: `Swap ${name} already active` };
  return {
    would: `Swap ${name} is set to be activated`,
    did: `Swap ${name} activated`,
    act: () => enableSwap(context, path),
  };
}

/** An entry under any name of the device will do, and keeps its options. */
async function isListed(context: Context, file: Fstab, path: string): Promise<boolean> {
  for (const { device, fstype } of file.entries()) {
    if (fstype === 'swap' && ((await findDevice(context, device)) ?? device) === path) return true;
  }
  return false;
}

export const swap = defineState({
  summary:
    'Keep a swap device or file in use, and listed in fstab. It must already be formatted, as by `mkswap`.',
  args: {
    name: deviceName.describe('The swap file or device: a path, `UUID=…` or `LABEL=…`.'),
    persist: flag
      .default(true)
      .describe('Also adds an entry to fstab, unless one is there under any name of the device.'),
    config: fstabPath,
  },
  differences: [
    'An existing fstab entry keeps its options. Salt resets them to `defaults`.',
    'If `swapon` fails, no entry is added to fstab. Salt adds one.',
  ],
  async plan({ name, persist, config }, context) {
    const path = (await findDevice(context, name)) ?? name;
    const [live, file] = [liveStep(context, name, path), new Fstab(config)];
    if (!persist || (await isListed(context, file, path))) return inSteps(live);
    const status = file.set({ ...SWAP_ENTRY, device: name }, ['device']);
    const would = `Swap ${name} is set to be added to the fstab and to be activated`;
    return inSteps(live, status !== 'present' && entryStep(file, status, would));
  },
});
