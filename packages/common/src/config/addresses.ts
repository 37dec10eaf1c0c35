// `sdb://PROFILE/KEY` in a config. The minion package looks them up, in secrets/sdb/.
import { BrineError } from '../errors/error.ts';
import { Dict, type Value } from '../values/value.ts';

export const isSdbAddress = (value: Value | undefined): value is `sdb://${string}` =>
  typeof value === 'string' && value.startsWith('sdb://');

export interface FoundAddress {
  readonly address: string;
  /** The keys and indexes that lead to it. */
  readonly path: readonly Value[];
}

export function addressesIn(value: Value, path: readonly Value[] = []): FoundAddress[] {
  if (isSdbAddress(value)) return [{ address: value, path }];
  const items = value instanceof Dict || Array.isArray(value) ? [...value.entries()] : [];
  return items.flatMap(([key, item]) => addressesIn(item, [...path, key]));
}

/** A copy of `value` with each address replaced. */
export function withAnswers(value: Value, answer: (address: string) => Value): Value {
  if (isSdbAddress(value)) return answer(value);
  if (Array.isArray(value)) return value.map((item) => withAnswers(item, answer));
  if (!(value instanceof Dict)) return value;
  return new Dict(Array.from(value, ([key, item]) => [key, withAnswers(item, answer)] as const));
}

/** For a setting that is read again while a daemon runs: `answers` are those that it got at start. */
export function withKnownAnswers(value: Value, answers: Dict | undefined): Value {
  return withAnswers(value, (address) => {
    const answer = answers?.get(address);
    if (answer !== undefined) return answer;
    throw new BrineError(`${address} is new in the config, so restart the minion to look it up`);
  });
}
