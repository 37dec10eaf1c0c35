import type { Dialect } from 'kysely';
import { BrineError } from '@brine/common/errors/error.ts';

/** A database that can hold the store. Its `begin` waits for every other writer, in any process. */
export interface Backend {
  /** For messages. It holds no password. */
  readonly label: string;
  readonly dialect: Dialect;
}

/** The connection to the database failed, so a commit that was under way may have succeeded. */
export class StoreLost extends BrineError {}
