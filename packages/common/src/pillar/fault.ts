import { BrineError, messageOf } from '../errors/error.ts';
import { SourceError } from '../errors/source-error.ts';
import type { Dict } from '../values/value.ts';

/** Who will read a result. An operator may read the whole tree; a minion only its own pillar. */
export type Audience = 'minion' | 'operator';

/** One reason why a pillar is incomplete, as each audience is told it. */
export type Fault = Readonly<Record<Audience, string>>;

/** A compile was cut short. The message quotes nothing, so a minion may read it. */
export class Stopped extends BrineError {}

export function timeLimit(seconds: number): Stopped {
  return new Stopped(`it was stopped after ${seconds} s (pillar_timeout)`);
}

export function masterStopping(): Stopped {
  return new Stopped('the master is stopping');
}

/** A minion is told `what` and `place`, but not `error`, which may quote the file. */
export function faultOf(what: string, error: unknown, place?: string): Fault {
  const where = place === undefined ? '' : ` at ${place}`;
  const detail = `${error instanceof SourceError ? '' : where}: ${messageOf(error)}`;
  return {
    operator: what + detail,
    minion:
      error instanceof Stopped
        ? what + detail
        : `${what}${where}. Please see master log for details.`,
  };
}

/** A pillar as `pillar.items` shows it: the data of the sound files, and `_errors` if any. */
export function withErrors(data: Dict, errors: readonly string[]): Dict {
  return errors.length > 0 ? data.set('_errors', [...errors]) : data;
}
