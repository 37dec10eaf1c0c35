import * as z from 'zod';
import { nothing, record, type Service } from '@brine/common/protocol/service.ts';
import { anyValue, mapping } from '@brine/common/values/schemas.ts';

const time = z.int().optional();

/** What the `schedule` functions ask of the daemon on their host. */
export const schedulerService = {
  /** The jobs and settings of the config and of pillar, and the names that are in the saved file. */
  viewSchedule: {
    ask: nothing,
    answer: record({ local: mapping, pillar: mapping, saved: z.array(z.string()) }),
  },
  /** Null removes the job. */
  changeSchedule: {
    ask: record({ name: z.string(), value: anyValue, persist: z.boolean() }),
    answer: nothing,
  },
  saveSchedule: { ask: nothing, answer: nothing },
  /** Reads the config files again. */
  reloadSchedule: { ask: nothing, answer: nothing },
  /** Answers with why the job was not started, if it was not. */
  runScheduled: { ask: z.string(), answer: z.string().nullable() },
  scheduledStatus: {
    ask: z.string(),
    answer: record({
      next: time,
      lastRun: time,
      skipped: record({ reason: z.string(), at: z.int() }).optional(),
      fault: z.string().optional(),
    }),
  },
} satisfies Service;
export type SchedulerService = typeof schedulerService;
