import { positive } from './shared.ts';

export const minionJobKeys = {
  journal_max_mb: positive.default(256),
};
