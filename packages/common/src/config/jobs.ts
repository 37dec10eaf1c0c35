import { whole } from '../values/schemas.ts';
import { positive } from './shared.ts';

export const minionJobKeys = {
  journal_max_mb: positive.default(256),
  /** As in Salt, 0 or less is no limit. */
  process_count_max: whole.default(16),
};
