export { held, unheld } from './pkg/held.ts';
export { installed } from './pkg/installed.ts';
export { latest, uptodate } from './pkg/latest.ts';
export { purged, removed } from './pkg/removed.ts';
