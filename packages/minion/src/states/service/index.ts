import type { ModuleDoc } from '@brine/common/registry/registry.ts';

export { disabled, enabled, masked, unmasked } from './boot.ts';
export { dead, running } from './running.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    'systemd services and other units: whether they run now, and whether they start at boot.',
  example: `
nginx:
  service.running:
    - enable: True
    - reload: True`,
  guide: 'packages.md#services',
  differences: [
    'A unit counts as enabled only if it, or every unit of its `Also=`, starts at the next boot. Salt also counts one that is `indirect`, or enabled only until the next boot.',
    'While systemd is not running, `service.enabled` and `enable: True` still enable the unit. Salt fails the first and ignores the second.',
    'Disabling a static unit changes nothing, and the comment says that it has no links. Salt reports that it has been disabled, and shows it as pending in every dry run.',
    "`systemctl daemon-reload` is never run in a dry run. Salt runs it there too, if a unit's files have changed.",
    'A glob as a name is refused. Salt passes it to systemctl.',
  ],
};
