import { Dict, type Value } from '@brine/common/values/value.ts';

/** A call's arguments as YAML writes them: a list in which each mapping holds keywords. */
export function splitArguments(written: Value): { args: Value[]; kwargs: Dict } {
  const items = [written ?? []].flat();
  return {
    args: items.filter((item) => !(item instanceof Dict)),
    kwargs: new Dict(items.flatMap((item) => (item instanceof Dict ? [...item] : []))),
  };
}
