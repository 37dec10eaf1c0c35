import type { JSONObject, JSONValue } from '@jmespath-community/jmespath';
import { BrineError, failingAs } from '../../errors/error.ts';
import { asText } from '../../python/expect.ts';
import { toValue } from '../../values/convert.ts';
import { MAX_DEPTH, TOO_DEEP } from '../../values/limits.ts';
import { str } from '../../values/repr.ts';
import { Dict, Float, Opaque, typeName, type Value } from '../../values/value.ts';

/** It has no prototype, whose members a query could otherwise name. */
function fieldsOf(mapping: Dict, convert: (item: Value) => JSONValue): JSONObject {
  const fields: JSONObject = { __proto__: null };
  for (const [key, item] of mapping) fields[str(key)] = convert(item);
  return fields;
}

/** Data in the library's form. What a query selects whole comes back as it was, keys and floats too. */
class Translation {
  readonly #originals = new Map<object, Value>();

  toJson(value: Value, depth = 0): JSONValue {
    if (depth > MAX_DEPTH) throw new BrineError(TOO_DEEP);
    if (value instanceof Opaque) return this.toJson(value.toData(), depth);
    if (value instanceof Float) return value.value;
    if (typeof value === 'bigint' || value instanceof Uint8Array) {
      throw new BrineError(`json_query cannot take this ${typeName(value)}: it has no JSON form`);
    }
    if (value === null || typeof value !== 'object') return value;
    const inner = (item: Value): JSONValue => this.toJson(item, depth + 1);
    const json = Array.isArray(value) ? value.map(inner) : fieldsOf(value, inner);
    this.#originals.set(json, value);
    return json;
  }

  fromJson(json: JSONValue): Value {
    if (json === null || typeof json !== 'object') return toValue(json);
    return (
      this.#originals.get(json) ??
      (Array.isArray(json)
        ? json.map((item) => this.fromJson(item))
        : new Dict(Object.entries(json).map(([key, item]) => [key, this.fromJson(item)])))
    );
  }
}

/** What a JMESPath expression selects from `data`. */
export async function jsonQuery(data: Value, expr: Value): Promise<Value> {
  const expression = asText(expr);
  const { search } = await import('@jmespath-community/jmespath');
  const translation = new Translation();
  const json = translation.toJson(data);
  return failingAs(`the query '${expression}' failed`, () =>
    translation.fromJson(search(json, expression)),
  );
}
