import { identify } from '@brine/common/process/process-tree.ts';
import { readSystemFile } from './system-file.ts';

/** Text that changes when the host boots. A container may keep its host's boot id, but not its init. */
export function currentBoot(): string {
  return `${readSystemFile('/proc/sys/kernel/random/boot_id') ?? ''}/${identify(1) ?? ''}`;
}
