export * from './change.ts';
export * from './control.ts';
export * from './show.ts';
