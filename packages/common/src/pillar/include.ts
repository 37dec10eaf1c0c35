import { SourceError, type Place } from '../errors/source-error.ts';
import { didYouMean } from '../errors/suggest.ts';
import { str } from '../values/repr.ts';
import { Dict, type Value } from '../values/value.ts';

/** One item of an SLS file's `include` list. */
export interface Include {
  readonly name: string;
  /** The path that its data goes under. */
  readonly keys: readonly string[];
  /** Its template variables. A bare name has none of its own, and inherits its includer's. */
  readonly defaults?: Dict;
}

const OPTIONS = ['key', 'defaults'];

function parseInclude(item: Value, place: Place): Include {
  const [first, second] = item instanceof Dict ? item : [];
  if (first === undefined) return { name: str(item), keys: [] };
  const [name, options] = [str(first[0]), first[1] ?? new Dict()];
  if (second !== undefined || !(options instanceof Dict)) {
    throw new SourceError(`expected key and defaults, indented under '${name}'`, place);
  }
  const stray = Array.from(options.keys(), str).find((key) => !OPTIONS.includes(key));
  if (stray !== undefined) {
    throw new SourceError(
      `'${stray}' is not an option of an include${didYouMean(stray, OPTIONS)}`,
      place,
    );
  }
  const defaults = options.get('defaults') ?? new Dict();
  if (!(defaults instanceof Dict)) {
    throw new SourceError(`expected a mapping as the defaults of '${name}'`, place);
  }
  const key = str(options.get('key') ?? '');
  return { name, keys: key === '' ? [] : key.split(':'), defaults };
}

export function parseIncludes(declared: Value, place: Place): Include[] {
  if (!Array.isArray(declared)) throw new SourceError('include is not formed as a list', place);
  return declared.map((item) => parseInclude(item, place));
}
