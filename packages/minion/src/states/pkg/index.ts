import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import type { StateTraits } from '../../define/define-state.ts';
import { packageDatabase } from '../../define/locks.ts';

export { held, unheld } from './held.ts';
export { installed } from './installed.ts';
export { latest, uptodate } from './latest.ts';
export { purged, removed } from './removed.ts';

export const traits: StateTraits = { reloadsModules: true, locks: packageDatabase };

export const moduleDoc: ModuleDoc = {
  summary: 'Packages that are installed, up to date, held or absent, with apt or dnf.',
  example: `
base-tools:
  pkg.installed:
    - pkgs:
        - curl
        - git: '>=1:2.30'

telnet:
  pkg.purged: []`,
  guide: 'packages.md#packages',
  differences: [
    'A package name that starts or ends with `-` is refused. Salt passes it to apt, which reads it as an option or as a removal.',
    'A name that apt does not know fails. Under Salt, apt tries it as a regular expression.',
    "If a state such as `file.managed` changes apt's sources, the next state that needs the package lists refreshes them. Salt does not, if the run has already refreshed.",
    "These states notice a package that `cmd.run` has removed earlier in the run. Salt's still take it for installed.",
    'On apt, a held package that a state moves to another version stays held. Under Salt it can lose its hold.',
    'On dnf, `install_recommends: False` leaves out weak dependencies. Salt ignores it there.',
  ],
};
