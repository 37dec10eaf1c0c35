export * from './file/backups.ts';
export * from './file/changing.ts';
export * from './file/editing.ts';
export * from './file/find.ts';
export * from './file/paths.ts';
export * from './file/reading.ts';
export * from './file/status.ts';
