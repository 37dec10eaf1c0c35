import type { Service } from './service.ts';

export const scheduleService = {} satisfies Service;
