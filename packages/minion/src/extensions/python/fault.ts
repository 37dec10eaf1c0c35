import * as z from 'zod';
import { BrineError, messageOf } from '@brine/common/errors/error.ts';
import { SourceError } from '@brine/common/errors/source-error.ts';
import { BadArguments } from '@brine/common/registry/bind-arguments.ts';
import { fields } from '@brine/common/values/schemas.ts';
import type { Value } from '@brine/common/values/value.ts';
import { WouldAct } from '../../host/would-act.ts';
import { placeInTree } from '../../sync/installed.ts';

const fault = fields(
  z.object({
    reason: z.string(),
    /** Innermost first. A rendered source has its label for a path, and is marked. */
    trace: z.array(z.tuple([z.string(), z.int(), z.boolean()])),
  }),
);

/** A Python exception, at the innermost line that is the user's. */
export function faultFrom(sent: Value): BrineError {
  const { reason, trace } = fault.parse(sent);
  const [place] = trace.flatMap(([file, line, rendered]) =>
    rendered ? { file, line } : (placeInTree(file, line) ?? []),
  );
  return place ? new SourceError(reason, place) : new BrineError(reason);
}

/** The name of the exception that Python is to raise for an error of Brine's, and its message. */
export function faultToSend(error: unknown): Value {
  if (error instanceof WouldAct) return ['WouldAct', error.message];
  const name = error instanceof BadArguments ? 'SaltInvocationError' : 'CommandExecutionError';
  return [name, messageOf(error)];
}
