import { userInfo } from 'node:os';
import * as z from 'zod';
import { causeIn } from '@brine/common/protocol/cause.ts';
import { jid, via } from '@brine/common/protocol/job.ts';
import { record } from '@brine/common/protocol/service.ts';

/** Who asks for an operation. Whatever takes the request in makes it, and passes it on. */
export const principalSchema = record({
  /** As jobs and events show it. */
  user: z.string().max(256),
  via,
  /** The job or run that a reaction started, if the request comes from within one. */
  cause: jid.optional(),
});
export type Principal = z.output<typeof principalSchema>;

export const REACTOR: Principal = { user: 'Reactor', via: 'reactor' };
export const SCHEDULE: Principal = { user: 'root', via: 'schedule' };

function userName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run as a user that /etc/passwd lacks.
    return String(process.geteuid?.());
  }
}

/** The person or script that started this program, named as Salt names them. */
export function operator(): Principal {
  const { SUDO_USER } = process.env;
  const user = SUDO_USER ? `sudo_${SUDO_USER}` : userName();
  return { user, via: 'cli', cause: causeIn(process.env) };
}
