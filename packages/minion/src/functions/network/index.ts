export * from './arithmetic.ts';
export * from './interfaces.ts';
export * from './names.ts';
export * from './routes.ts';
export * from './reach.ts';
