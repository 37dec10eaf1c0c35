import type { Service } from './service.ts';

export const eventsService = {} satisfies Service;
