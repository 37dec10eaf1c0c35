export * from './fstab.ts';
export * from './mounted.ts';
export * from './swap.ts';
export * from './unmounted.ts';
