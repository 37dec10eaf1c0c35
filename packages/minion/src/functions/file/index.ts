import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import type { FunctionTraits } from '../../define/define-function.ts';

export * from './backups.ts';
export * from './changing.ts';
export * from './editing.ts';
export * from './find.ts';
export * from './paths.ts';
export * from './reading.ts';
export * from './status.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    'Inspect, edit, copy and remove files and folders on a minion, at once. To keep a file in a given condition, use the `file` states.',
  example: `
brine '*' file.stats /etc/hosts
brine '*' file.find /var/log type=f size=+100m
brine '*' file.replace /etc/ssh/sshd_config '^#?Port .*' 'Port 2222' dry_run=True`,
  guide: 'files.md',
};

export const traits: FunctionTraits = { editsFiles: true };
