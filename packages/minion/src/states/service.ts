export { disabled, enabled, masked, unmasked } from './service/boot.ts';
export { dead, running } from './service/running.ts';
