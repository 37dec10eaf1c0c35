export * from './network/arithmetic.ts';
export * from './network/interfaces.ts';
export * from './network/names.ts';
export * from './network/routes.ts';
export * from './network/reach.ts';
