import { repr, str } from '@brine/common/values/repr.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';

/** How a requisite points at states. `by` is a state module, `sls` or `id`. */
export interface Reference {
  readonly by: string;
  readonly pattern: string;
  /** It was written as an ID alone. */
  readonly bare: boolean;
}

/** A template that leaves one of these empty has most likely gone wrong. */
const NEED_A_LIST = ['require', 'watch', 'prereq', 'onchanges'];

export const itemsOf = (value: Value | undefined): Value[] =>
  Array.isArray(value) ? value : value === undefined || value === null ? [] : [value];

export function referencesIn(value: Value | undefined): Reference[] {
  return itemsOf(value).flatMap((item): Reference[] => {
    if (!(item instanceof Dict)) {
      return item === null ? [] : [{ by: 'id', pattern: str(item), bare: true }];
    }
    return [...item]
      .filter(([, pattern]) => pattern !== null)
      .map(([by, pattern]) => ({
        by: str(by).split('.', 1)[0] ?? '',
        pattern: str(pattern),
        bare: false,
      }));
  });
}

export function describeReference({ by, pattern }: Reference): string {
  return `${by}: ${pattern}`;
}

/** What is wrong with the form of the requisite `key`, if anything. */
export function referenceFault(key: string, value: Value, where: string): string | undefined {
  if (NEED_A_LIST.includes(key) && !Array.isArray(value)) {
    const hint = value === null ? '. It is empty, so its items may be indented too little' : '';
    return `The ${key} statement ${where} needs to be formed as a list${hint}`;
  }
  for (const item of itemsOf(value)) {
    if (Array.isArray(item)) {
      return `Requisite declaration ${repr(item)} ${where} is not formed as a single key dictionary`;
    }
    for (const [by, pattern] of item instanceof Dict ? item : []) {
      const [module, fun] = str(by).split('.');
      if (fun !== undefined && (NEED_A_LIST.includes(key) || key.endsWith('_in'))) {
        return `Invalid requisite type '${str(by)}' ${where}. Requisite types must not contain dots, did you mean '${module}'?`;
      }
      if (pattern === null || Array.isArray(pattern) || pattern instanceof Dict) {
        return `Illegal requisite "${repr(pattern)}" ${where}, please check your syntax.`;
      }
    }
  }
  return undefined;
}
