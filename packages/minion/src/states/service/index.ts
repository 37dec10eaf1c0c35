export { disabled, enabled, masked, unmasked } from './boot.ts';
export { dead, running } from './running.ts';
