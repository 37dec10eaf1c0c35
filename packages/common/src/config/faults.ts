import { BrineError } from '../errors/error.ts';
import { formatPlace, type Place } from '../errors/source-error.ts';

/** A setting that a program must not run with. */
export interface ConfigFault {
  readonly key: string;
  /** `invalid` is a value of the wrong type. The others ask for something that Brine lacks. */
  readonly kind: 'invalid' | 'ignorable' | 'refused';
  readonly message: string;
  readonly place: Place;
}

export interface Refusal {
  readonly message: string;
  readonly place?: Place;
}

/** The faults, followed by the `ignored_settings` line that would silence the ignorable ones. */
export function withAdvice(faults: readonly ConfigFault[], ignored: readonly string[]): Refusal[] {
  const keys = faults.filter(({ kind }) => kind === 'ignorable').map(({ key }) => key);
  const line = `ignored_settings: [${[...ignored, ...keys].join(', ')}]`;
  const advice = `To run without ${keys.join(', ')}, remove ${keys.length > 1 ? 'them' : 'it'} or set '${line}'`;
  return keys.length > 0 ? [...faults, { message: advice }] : [...faults];
}

export class BadConfig extends BrineError {
  constructor(refusals: readonly Refusal[]) {
    const lines = refusals.map(({ place, message }) =>
      place ? `${formatPlace(place)}: ${message}` : message,
    );
    super(lines.join('\n'));
  }
}
