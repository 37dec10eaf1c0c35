export * from './mount/fstab.ts';
export * from './mount/mounted.ts';
export * from './mount/swap.ts';
export * from './mount/unmounted.ts';
