import type { Database } from '../schema.ts';

export async function addEvents(_db: Database): Promise<void> {}
