// Patterns of policies and paths, such as `roles/{pillar[roles]}`.
import { BrineError } from '@brine/common/errors/error.ts';
import { str } from '@brine/common/values/repr.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';

/** What each name in a pattern stands for. It is fetched only if the pattern uses it. */
export type PatternNames = Readonly<Record<string, () => Value | Promise<Value>>>;

const FIELD = /(\{[^{}]*\})/;
const NAME_AND_KEYS = /^\{(\w+)((?:\[[^\]]+\])*)\}$/;

async function valuesOf(field: string, names: PatternNames): Promise<string[]> {
  const [, name = '', keys = ''] = NAME_AND_KEYS.exec(field) ?? [];
  if (!Object.hasOwn(names, name)) {
    const known = Object.keys(names).join(', ');
    throw new BrineError(
      `cannot read ${field} in a pattern: expected {NAME} or {NAME[KEY]}, with one of ${known}`,
    );
  }
  let value: Value | undefined = await names[name]?.();
  for (const key of keys.match(/[^[\]]+/g) ?? []) {
    const step = /^\d+$/.test(key) ? Number(key) : key;
    if (value instanceof Dict) value = value.get(step);
    else value = Array.isArray(value) && typeof step === 'number' ? value[step] : undefined;
  }
  const items = value instanceof Dict ? [...value.keys()] : [value ?? []].flat();
  return items.map(str).filter((item) => item !== '');
}

/**
 * One text for each item of a list, or key of a mapping, that the pattern names; none if a key is
 * missing. A value is never itself read as a pattern.
 */
export async function expandPattern(pattern: string, names: PatternNames): Promise<string[]> {
  const parts = pattern.split(FIELD);
  let choices = [new Map<string, string>()];
  for (const field of new Set(parts.filter((_, at) => at % 2 === 1))) {
    const values = await valuesOf(field, names);
    choices = choices.flatMap((chosen) => values.map((value) => new Map(chosen).set(field, value)));
  }
  return choices.map((chosen) => parts.map((part) => chosen.get(part) ?? part).join(''));
}
