import type { ModuleDoc } from '@brine/common/registry/registry.ts';

export * from './fstab.ts';
export * from './mounted.ts';
export * from './swap.ts';
export * from './unmounted.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Mounted file systems and swap, and their entries in `/etc/fstab`.',
  example: `
/srv/cache:
  mount.mounted:
    - device: tmpfs
    - fstype: tmpfs
    - opts: size=1G,nodev
    - mkmnt: True`,
  guide: 'system.md#mounts',
  differences: [
    "`match_on: auto` finds an fstab entry by its mount point. Salt finds most by device, so a second mount point takes over the first one's entry, and a new disk adds a second entry.",
    'A space in a mount point is written to fstab as `\\040`. Salt writes the space, which breaks the entry.',
    'A line break in a mount option is refused. Salt adds lines to fstab.',
  ],
};
