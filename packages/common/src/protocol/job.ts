import * as z from 'zod';
import { list, mapping } from '../values/schemas.ts';
import { Dict, type Value } from '../values/value.ts';
import { returnTo } from './return-to.ts';
import { bytes, record } from './service.ts';

export const jid = z.string().regex(/^\d{20}$/, 'a jid is 20 digits');

export const calls = z.array(record({ fun: z.string(), args: list, kwargs: mapping })).min(1);

/** The texts in a message that were decrypted, for its readers to keep out of events and logs. */
export const secrets = z.array(z.string()).optional();

/**
 * How a request reached the master. A `template` is one of pillar, or a reactor file. A `peer` is a
 * minion, and `peer_run` is a runner that a minion was allowed to start.
 */
export const via = z.enum(['cli', 'reactor', 'schedule', 'template', 'peer', 'peer_run']);
export type Via = z.output<typeof via>;

/** What an operator may add to a job. */
export const extrasShape = {
  returnTo: returnTo.optional(),
  /** The operator's own labels, which travel in the job's events. */
  metadata: mapping.optional(),
};

/** What a minion learns of a job. */
export const jobSpec = record({
  calls,
  target: z.union([z.string(), z.array(z.string())]),
  targetType: z.string(),
  user: z.string(),
  /** A `Via`, as text, since a newer master may know more of them. */
  via: z.string().optional(),
  secrets,
  ...extrasShape,
});
export type JobSpec = z.output<typeof jobSpec>;

/** Text that a minion makes anew at each boot of its host. */
export const boot = z.string().regex(/^[ -~]{1,256}$/);

export const returnShape = {
  /** Encoded, so that the master stores and passes it on without decoding it. */
  value: bytes,
  retcode: z.int32(),
  success: z.boolean(),
  out: z.enum(['nested', 'highstate', 'findings']),
  /** The job was cut off, and `value` tells how far it had got. */
  interrupted: z.boolean(),
  /** The host is to leave this boot, in `inMs`. It is left out once the host has done so. */
  reboot: record({ boot, inMs: z.int().min(0) }).optional(),
  secrets,
};
export type Return = z.output<z.ZodObject<typeof returnShape>>;

/** A job's function and arguments as Salt lists them: keywords come last, marked `__kwarg__`. */
export function functionAndArguments({ calls: all }: Pick<JobSpec, 'calls'>): {
  fun: Value;
  arg: Value;
} {
  const lists = all.map(({ args, kwargs }) =>
    kwargs.size > 0 ? [...args, new Dict([['__kwarg__', true], ...kwargs])] : args,
  );
  const funs = all.map(({ fun }) => fun);
  return all.length === 1 ? { fun: funs[0] ?? '', arg: lists[0] ?? [] } : { fun: funs, arg: lists };
}
