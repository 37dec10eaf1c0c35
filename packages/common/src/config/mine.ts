import * as z from 'zod';
import { oneOrMany, scalarText } from '../values/schemas.ts';

export const masterMineKeys = {
  /** Patterns of minions' ids, each with patterns of the names that they may ask for. */
  mine_get: z
    .map(
      scalarText,
      oneOrMany(scalarText),
      'expected patterns of ids, each with a list of patterns',
    )
    .optional(),
};
