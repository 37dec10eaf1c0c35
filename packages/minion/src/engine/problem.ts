import { formatPlace, type Place } from '@brine/common/errors/source-error.ts';

/** A fault of a state tree. The compiler collects them all instead of stopping at the first. */
export interface Problem {
  readonly message: string;
  readonly place?: Place;
}

/** The place comes last, since scripts match on how a message starts. */
export function describeProblem({ message, place }: Problem): string {
  return place ? `${message} (${formatPlace(place)})` : message;
}
