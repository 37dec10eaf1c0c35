export * from './available.ts';
export * from './changing.ts';
export * from './installed.ts';
export * from './repositories.ts';
