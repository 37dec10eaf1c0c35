import { BrineError } from '@brine/common/errors/error.ts';
import { MASK } from '@brine/common/log/secret-set.ts';
import { str } from '@brine/common/values/repr.ts';
import { Dict, Opaque, type Value } from '@brine/common/values/value.ts';

/** A masked value of a stored pillar. To print, compare or send it is an error, or a host would get the mask. */
class Withheld extends Opaque {
  readonly typeName = 'decrypted value';

  constructor(private readonly path: readonly string[]) {
    super();
  }

  override repr(): never {
    throw new BrineError(
      `cache.pillar has no decrypted values, such as ${this.path.join(':')}; include its file in this pillar too`,
    );
  }

  override equals = (): never => this.repr();
  override toData = (): never => this.repr();
}

export function withholdingMasks(value: Value, path: readonly string[] = []): Value {
  if (typeof value === 'string' && value.match(/\*+/g)?.includes(MASK)) return new Withheld(path);
  if (Array.isArray(value)) return value.map((item) => withholdingMasks(item, path));
  if (!(value instanceof Dict)) return value;
  return new Dict(
    Array.from(value, ([key, item]) => [key, withholdingMasks(item, [...path, str(key)])]),
  );
}
