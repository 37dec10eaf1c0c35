import * as z from 'zod';
import { flag, oneOrMany, scalarText } from '../values/schemas.ts';
import { emptyMapping, text } from './shared.ts';

export const masterScheduleKeys = {
  /** Each job is checked by itself, so that a bad one does not stop the others. */
  schedule: emptyMapping,
};

export const scheduleKeys = {
  ...masterScheduleKeys,
  /** Written by `schedule.delete`, for jobs that another config file sets. */
  schedule_deleted: oneOrMany(scalarText).optional(),
  mine_return_job: flag.default(false),
  startup_states: z
    .preprocess(
      (value) => (typeof value === 'boolean' ? (value ? 'highstate' : '') : value),
      z.enum(['', 'highstate', 'sls', 'top'], 'expected highstate, sls or top'),
    )
    .default(''),
  sls_list: oneOrMany(scalarText).default([]),
  top_file: text.default(''),
};
