import { jid } from './job.ts';

/** Holds a reaction's jid for the programs under it, so that a loop can be traced through them. */
export const CAUSE_VARIABLE = 'BRINE_CAUSE';

export function causeIn(environment: Record<string, string | undefined>): string | undefined {
  const given = environment[CAUSE_VARIABLE];
  return given === undefined ? undefined : jid.safeParse(given).data;
}
