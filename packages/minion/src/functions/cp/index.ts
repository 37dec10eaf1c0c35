export * from './fetch.ts';
export * from './list.ts';
export * from './receive.ts';
