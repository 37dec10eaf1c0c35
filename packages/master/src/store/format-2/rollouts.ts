import type { Database } from '../schema.ts';

export async function addRollouts(_db: Database): Promise<void> {}
