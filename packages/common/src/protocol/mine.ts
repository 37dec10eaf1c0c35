import type { Service } from './service.ts';

export const mineService = {} satisfies Service;
