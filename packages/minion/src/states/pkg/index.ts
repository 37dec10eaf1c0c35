import type { StateTraits } from '../../define/define-state.ts';
import { packageDatabase } from '../../define/locks.ts';

export { held, unheld } from './held.ts';
export { installed } from './installed.ts';
export { latest, uptodate } from './latest.ts';
export { purged, removed } from './removed.ts';

export const traits: StateTraits = { reloadsModules: true, locks: packageDatabase };
