// A time counts only if the work was done: each answer is checked, and compared with the other side's.
import { isDeepStrictEqual } from 'node:util';

type Data = Record<string, unknown>;

/** By minion. */
export type Answer = Data;

const TIMES = new Set(['start_time', 'duration']);

const isData = (value: unknown): value is Data => value instanceof Object;
const valuesOf = (value: unknown): unknown[] => (isData(value) ? Object.values(value) : []);

/** Each minion's answer is a JSON document of its own. Times are left out. */
export function parseAnswer(output: string): Answer {
  const parse = (json: string): Answer =>
    JSON.parse(json, (key, value) => (TIMES.has(key) ? undefined : value));
  return Object.assign({}, ...(output.match(/^\{$.*?^\}$/gms) ?? []).map(parse));
}

export interface Expectation {
  readonly wanted: string;
  holds(this: void, value: unknown): boolean;
}

export const pong: Expectation = { wanted: 'True', holds: (value) => value === true };

export const compiled: Expectation = {
  wanted: 'states',
  holds: (value) => !Array.isArray(value) && valuesOf(value).length > 0,
};

export const sites = (count: number): Expectation => ({
  wanted: `${count} sites`,
  holds: (value) => isData(value) && valuesOf(value.sites).length === count,
});

const isUnchanged = (state: unknown): boolean =>
  isData(state) && state.result === true && isDeepStrictEqual(state.changes, {});

export const unchanged = (count: number): Expectation => ({
  wanted: `${count} states that succeed with no change`,
  holds: (value) => valuesOf(value).length === count && valuesOf(value).every(isUnchanged),
});

/** The first place where two answers differ, and what each has there. */
export function difference(a: unknown, b: unknown, path: string[] = []): string | undefined {
  if (isDeepStrictEqual(a, b)) return undefined;
  if (isData(a) && isData(b)) {
    const key = Object.keys({ ...a, ...b }).find((each) => !isDeepStrictEqual(a[each], b[each]));
    if (key !== undefined) return difference(a[key], b[key], [...path, key]);
  }
  const [ours, theirs] = [a, b].map((value) => JSON.stringify(value)?.slice(0, 200) ?? 'nothing');
  return `at ${path.join(':')}, ${ours} against ${theirs}`;
}
