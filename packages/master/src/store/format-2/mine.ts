import type { Database } from '../schema.ts';

export async function addMine(_db: Database): Promise<void> {}
