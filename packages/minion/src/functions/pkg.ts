export * from './pkg/available.ts';
export * from './pkg/changing.ts';
export * from './pkg/installed.ts';
export * from './pkg/repositories.ts';
