import type { Context } from '../api/context.ts';

/** The environment of the job's programs, which `environ.setenv` changes. */
export function jobEnvironment(_context: Context): Record<string, string | undefined> {
  return process.env;
}
