export * from './counters.ts';
export * from './host.ts';
