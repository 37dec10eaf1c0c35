export * from './status/counters.ts';
export * from './status/host.ts';
