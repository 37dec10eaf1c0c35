import { BrineError } from '../errors/error.ts';
import type { Dict, Value } from '../values/value.ts';
import type { CallingFrame } from './calling-frame.ts';
import { formatValue } from './format-spec.ts';
import { checkLimit } from './limits.ts';
import { convert } from './percent-format.ts';

const PART = /\{\{|\}\}|\{((?:[^{}]|\{[^{}]*\})*)\}|[{}]/g;
const FIELD = /^([^.[!:]*)((?:\.[^.[!:]+|\[[^\]]+\])*)(?:!([sra]))?(?::(.*))?$/s;
const STEP = /\.([^.[]+)|\[([^\]]+)\]/g;
const NUMBER = /^\d+$/;

/** Python's `text.format(*args, **kwargs)`. */
export function braceFormat(
  text: string,
  args: Value[],
  kwargs: Dict | undefined,
  frame: CallingFrame,
): string {
  let automatic = 0;
  let isNumbered = false;
  let written = 0;

  const argument = (name: string): Value => {
    isNumbered ||= NUMBER.test(name);
    const key = name === '' ? automatic++ : NUMBER.test(name) ? Number(name) : name;
    if (isNumbered && automatic > 0) throw new BrineError('a format cannot mix {} with {0}');
    const value = typeof key === 'number' ? args[key] : kwargs?.get(key);
    if (value === undefined) throw new BrineError(`the format has no value for {${key}}`);
    return value;
  };

  const fill = (part: string, field?: string): string => {
    if (part === '{{' || part === '}}') return part.slice(1);
    const match = field === undefined ? null : FIELD.exec(field);
    if (!match)
      throw new BrineError(`cannot read '${part}' in the format; write {{ or }} for a brace`);
    const [, name = '', steps = '', conversion, specification = ''] = match;
    let value = argument(name);
    for (const [, member, key = ''] of steps.matchAll(STEP)) {
      if (member) value = frame.attribute(value, member);
      else value = frame.item(value, NUMBER.test(key) ? Number(key) : key);
    }
    const converted = conversion ? convert(value, conversion) : value;
    const result = formatValue(converted, specification.replace(PART, fill));
    checkLimit('text', (written += result.length));
    return result;
  };

  return text.replace(PART, fill);
}
