import { BrineError } from '@brine/common/errors/error.ts';
import { equals } from '@brine/common/values/compare.ts';
import { str } from '@brine/common/values/repr.ts';
import { child, keyFor, traverse } from '@brine/common/values/traverse.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import type { Edit } from '../define/grains.ts';

/** The edit does not fit the grain's type. The messages are Salt's, which scripts match on. */
export class Misfit extends BrineError {}

export interface Path {
  readonly key: string;
  readonly delimiter: string;
}

export interface SetOptions {
  /** Replace whatever is in the way. */
  readonly force?: boolean;
  /** None removes the key. */
  readonly destructive?: boolean;
}

const USE_FORCE = "Use 'force=True' to overwrite.";

export const asList = (value: Value): Value[] => (Array.isArray(value) ? value : [value]);

export const includes = (list: readonly Value[], value: Value): boolean =>
  list.some((item) => equals(item, value));

/** `container` with `value` under `step`. An undefined value takes the key away. */
function withChild(container: Dict | Value[], step: string, value: Value | undefined): Value {
  if (container instanceof Dict) {
    const key = keyFor(container, step);
    if (value === undefined) container.delete(key === undefined ? step : key);
    else container.set(key === undefined ? step : key, value);
    return container;
  }
  const holder = container.find((item) => item instanceof Dict && child(item, step) !== undefined);
  const items = value === undefined ? [] : [value];
  if (holder instanceof Dict) withChild(holder, step, value);
  else if (child(container, step) !== undefined) container.splice(Number(step), 1, ...items);
  else if (value !== undefined) {
    const at = container.indexOf(step);
    container[at === -1 ? container.length : at] = new Dict([[step, value]]);
  }
  return container;
}

/** The top-level grain that results from putting `value` at the path. */
function put(grains: Dict, { key, delimiter }: Path, value: Value, options: SetOptions): Dict {
  const [top = '', ...steps] = key.split(delimiter);
  const leaf = value === null && options.destructive ? undefined : value;

  function rebuilt(old: Value | undefined, depth: number): Value | undefined {
    const step = steps[depth];
    if (step === undefined) return leaf;
    const fits = old instanceof Dict || Array.isArray(old);
    if (!fits && old !== undefined && old !== step && !options.force) {
      const above = [top, ...steps.slice(0, depth)].join(delimiter);
      throw new Misfit(
        `The key '${above}' value is '${str(old)}', which is different from the provided key '${step}'. ${USE_FORCE}`,
      );
    }
    const container = fits ? old : new Dict();
    return withChild(container, step, rebuilt(child(container, step), depth + 1));
  }

  return new Dict([[keyFor(grains, top) ?? top, rebuilt(child(grains, top), 0) ?? null]]);
}

const isComplex = (value: Value): boolean => value instanceof Dict || Array.isArray(value);

/** An edit that sets a grain. It writes nothing if the value is already there. */
export function setting(path: Path, value: Value, options: SetOptions): Edit {
  return (grains) => {
    const old = traverse(grains, path.key, path.delimiter);
    const removes = value === null && options.destructive;
    if (old !== undefined && equals(old, value) && !removes) return new Dict();
    if (old !== undefined && old !== null && !options.force) {
      const exists = `The key '${path.key}' exists`;
      if (isComplex(old)) throw new Misfit(`${exists} but is a dict or a list. ${USE_FORCE}`);
      if (isComplex(value)) {
        throw new Misfit(`${exists} and the given value is a dict or a list. ${USE_FORCE}`);
      }
    }
    return put(grains, path, value, options);
  };
}

/** Replaces a list grain by what `revise` makes of it. With `convert`, a lone value is a list. */
export function revising(path: Path, revise: (list: Value[]) => Value[], convert = false): Edit {
  return (grains) => {
    const old = traverse(grains, path.key, path.delimiter);
    if (old !== undefined && !Array.isArray(old) && !convert) {
      throw new Misfit(`The key ${path.key} is not a valid list`);
    }
    return put(grains, path, revise(asList(old ?? [])), {});
  };
}
