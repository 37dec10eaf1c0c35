import { asRunner, READ_ONLY } from '../mine/read-only-runners.ts';

export const get = asRunner(READ_ONLY['mine.get']);
