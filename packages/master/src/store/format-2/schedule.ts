import type { Database } from '../schema.ts';

export async function addSchedule(_db: Database): Promise<void> {}
