import type { MasterConfig } from '@brine/common/config/master.ts';
import { BrineError, failingAs } from '@brine/common/errors/error.ts';
import { compilePattern } from '@brine/common/regex/pattern.ts';

function testOf(pattern: string): (text: string) => boolean {
  const compiled = failingAs(`mine_get: '${pattern}'`, () => compilePattern(pattern));
  return (text) => Boolean(compiled.match(text));
}

/** The check that `mine_get` calls for: it throws unless a minion may ask for all of these names. */
export function grantsOf({ mine_get }: MasterConfig): (id: string, names: string[]) => void {
  if (!mine_get) return () => {};
  const grants = Array.from(mine_get, ([id, names]) => ({ to: testOf(id), of: names.map(testOf) }));
  return (id, names) => {
    const granted = grants.flatMap(({ to, of }) => (to(id) ? of : []));
    const refused = names.find((name) => !granted.some((covers) => covers(name)));
    if (refused !== undefined)
      throw new BrineError(`the master's mine_get does not let ${id} ask for '${refused}'`);
  };
}
