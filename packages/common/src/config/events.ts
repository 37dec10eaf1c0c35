import * as z from 'zod';
import { flag, oneOrMany, scalarText, whole } from '../values/schemas.ts';
import { count, positive, text } from './shared.ts';

/** Tag globs, each with its reactor files. */
export const reactorMap = oneOrMany(
  z.map(scalarText, oneOrMany(text), 'expected a tag with a list of files'),
);

export const masterEventKeys = {
  presence_events: flag.default(false),
  /** Seconds between `salt/presence/present` events. */
  loop_interval: positive.default(60),
  /** The map, or the path of a file that holds it. */
  reactor: z
    .union([text, reactorMap], 'expected a list of tags, each with a list of files')
    .default([]),
  reactor_worker_threads: count.default(10),
  reactor_queue_mb: positive.default(256),
  reactor_max_repeats: count.default(20),
  reactor_max_echoes: whole.pipe(z.number().min(0, 'expected 0 or more')).default(300),
};

export const minionEventKeys = { start_event_grains: oneOrMany(scalarText).default([]) };
