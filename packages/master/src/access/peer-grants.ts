import type { MasterConfig } from '@brine/common/config/master.ts';
import { failingAs } from '@brine/common/errors/error.ts';
import { compilePattern } from '@brine/common/regex/pattern.ts';
import { compileTarget } from '@brine/common/targeting/matcher.ts';

type Test = (text: string) => boolean;

interface Grant {
  readonly isFor: Test;
  readonly covers: Test;
  /** A compound target. Without one, the grant holds for every minion. */
  readonly target?: string;
}

/** A pattern must match the whole text, or a grant to `web1` would be one to `web10` too. */
function testOf(key: string, pattern: string): Test {
  const compiled = failingAs(`${key}: '${pattern}'`, () => compilePattern(pattern));
  return (text) => Boolean(compiled.fullmatch(text));
}

/** Throws if a pattern or target is malformed. */
export function readGrants(config: MasterConfig, key: 'peer' | 'peer_run'): Grant[] {
  const grants: Grant[] = [];
  for (const [ids, rules] of config[key] ?? []) {
    const isFor = testOf(key, ids);
    for (const rule of rules) {
      for (const [target, names] of typeof rule === 'string'
        ? [[undefined, [rule]] as const]
        : rule) {
        if (target !== undefined)
          failingAs(`${key}: '${target}'`, () => compileTarget(target, 'compound', config));
        grants.push(...names.map((name) => ({ isFor, covers: testOf(key, name), target })));
      }
    }
  }
  return grants;
}

/** What `peer` and `peer_run` let minions ask for. */
export class PeerGrants {
  readonly #functions: Grant[];
  readonly #runners: Grant[];

  constructor(config: MasterConfig) {
    this.#functions = readGrants(config, 'peer');
    this.#runners = readGrants(config, 'peer_run');
  }

  /** The compound targets on which a minion may run a function. */
  targetsFor(id: string, fun: string): string[] {
    // It would borrow the grants of the minions that it runs on.
    if (fun.startsWith('publish.')) return [];
    return this.#functions
      .filter(({ isFor, covers }) => isFor(id) && covers(fun))
      .map(({ target = '*' }) => target);
  }

  mayRun(id: string, runner: string): boolean {
    // Wheel functions manage keys. They are not runners, though they are launched as such.
    if (runner.startsWith('wheel.')) return false;
    return this.#runners.some(({ isFor, covers }) => isFor(id) && covers(runner));
  }
}
