export * from './databases.ts';
export * from './extensions.ts';
export * from './privileges.ts';
export * from './query.ts';
export * from './roles.ts';
