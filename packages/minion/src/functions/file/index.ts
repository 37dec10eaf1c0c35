import type { FunctionTraits } from '../../define/define-function.ts';

export * from './backups.ts';
export * from './changing.ts';
export * from './editing.ts';
export * from './find.ts';
export * from './paths.ts';
export * from './reading.ts';
export * from './status.ts';

export const traits: FunctionTraits = { editsFiles: true };
