export * from './cp/fetch.ts';
export * from './cp/list.ts';
export * from './cp/receive.ts';
