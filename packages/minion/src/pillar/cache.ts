import type { Compiled } from '@brine/common/pillar/compile.ts';
import { isStandard, resolveRequest, type CompileRequest } from '@brine/common/pillar/request.ts';
import { deepCopy } from '@brine/common/values/copy.ts';
import { repr } from '@brine/common/values/repr.ts';
import type { Dict } from '@brine/common/values/value.ts';
import type { PillarSetup } from './pillar.ts';

/** A cache of compiled pillars. Callers must not change them. */
export interface PillarCache {
  /** The one to read: any that is held will do. */
  held(request: CompileRequest): Promise<Compiled>;
  /** One that is new enough for a state run. */
  fresh(request: CompileRequest): Promise<Compiled>;
  compile(request: CompileRequest): Promise<Compiled>;
  /** Takes a standard pillar that another process compiled. */
  hold(data: Dict): void;
}

const keyOf = ({ saltenv, pillarenv, override, ext }: CompileRequest): string =>
  repr([saltenv, pillarenv, override, ext ?? null]);

/** Shares one result among all who ask for `key`. A rejection is not kept. */
function share<T>(
  results: Map<string, Promise<T>>,
  key: string,
  make: () => Promise<T>,
): Promise<T> {
  const known = results.get(key);
  if (known) return known;
  const made = make();
  results.set(key, made);
  made.catch(() => results.get(key) === made && results.delete(key));
  return made;
}

/** A minion's cache: it holds the standard pillar, and compiles any other each time. */
export function standardCache(setup: PillarSetup): PillarCache {
  const held = new Map<string, Promise<Compiled>>();
  let [started, newestHeld] = [0, 0];
  function hold(data: Dict, turn: number): void {
    newestHeld = turn;
    held.set(keyOf(resolveRequest({}, setup.config)), Promise.resolve({ data, errors: [] }));
  }
  async function compile(request: CompileRequest): Promise<Compiled> {
    const turn = ++started;
    const compiled = await setup.source.compile(request);
    // A slow compile must not replace the result of one that began after it.
    if (isStandard(request, setup.config) && compiled.errors.length === 0 && turn > newestHeld) {
      hold(compiled.data, turn);
      setup.onHeld?.(deepCopy(compiled.data));
    }
    return compiled;
  }
  return {
    compile,
    fresh: compile,
    // Its age is unknown, so a compile that is under way here will replace it.
    hold: (data) => hold(data, newestHeld),
    async held(request) {
      if (!isStandard(request, setup.config)) return compile(request);
      const key = keyOf(request);
      const copy = share(held, key, () => compile(request));
      // The next reader tries again, as the tree may have been mended.
      if ((await copy).errors.length > 0 && held.get(key) === copy) held.delete(key);
      return copy;
    },
  };
}

/** The cache of one call or state run, which asks `outer` once for each request. */
export function onceEach(outer: PillarCache): PillarCache {
  const results = new Map<string, Promise<Compiled>>();
  const fresh = (request: CompileRequest): Promise<Compiled> =>
    share(results, keyOf(request), () => outer.fresh(request));
  return {
    held: fresh,
    hold: (data) => outer.hold(data),
    fresh,
    async compile(request) {
      const compiled = await outer.compile(request);
      if (compiled.errors.length === 0) {
        results.clear();
        results.set(keyOf(request), Promise.resolve(compiled));
      }
      return compiled;
    },
  };
}
