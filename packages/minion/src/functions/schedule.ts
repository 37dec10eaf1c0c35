export * from './schedule/change.ts';
export * from './schedule/control.ts';
export * from './schedule/show.ts';
