import { isExpected, messageOf } from '@brine/common/errors/error.ts';
import { SourceError } from '@brine/common/errors/source-error.ts';
import { didYouMean } from '@brine/common/errors/suggest.ts';
import { BadArguments, bindArguments, roleOf } from '@brine/common/registry/bind-arguments.ts';
import { confinedName } from '@brine/common/trees/roots.ts';
import { parseSaltUrl } from '@brine/common/trees/salt-url.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import type { StateDefinition } from '../../define/define-state.ts';
import { showLow, type LowState } from '../compile/low.ts';
import type { Problem } from '../problem.ts';
import { outsideRun, ownArguments } from '../run/execute.ts';
import { runOptionsOf } from '../run/options.ts';
import { hasSlot } from '../run/slots.ts';
import type { Findings } from './findings.ts';

/** Each argument by itself, so that one fault hides no other. True if all of them bind. */
export function checkArguments(
  state: LowState,
  definition: StateDefinition,
  findings: Findings,
): boolean {
  const fun = `${state.module}.${state.fun}`;
  let sound = true;
  function attempt(key: string, bind: () => readonly string[]): void {
    const place = state.placeOf(key);
    try {
      for (const idle of bind())
        findings.add('warnings', { message: `${fun}: ${idle} has no effect in Brine`, place });
    } catch (error) {
      if (!(error instanceof BadArguments)) throw error;
      findings.add('errors', { message: `${fun}: ${error.message}`, place });
      sound = false;
    }
  }
  for (const [key, schema] of Object.entries(definition.args)) {
    // What a slot will give is not known yet.
    if (hasSlot(state.args.get(key) ?? null, 1)) sound = false;
    else if (roleOf(schema) !== 'keywords' && roleOf(schema) !== 'rest') {
      attempt(key, () => bindArguments({ [key]: schema }, [], state.args).ineffective);
    }
  }
  attempt('', () => {
    runOptionsOf(state);
    return [];
  });
  return sound;
}

async function isServed({ tree, saltenv }: Context, address: string): Promise<boolean> {
  const url = parseSaltUrl(address);
  if (!url) return true;
  const name = confinedName(url.name)?.replace(/\/$/, '');
  const { files, folders } = await tree.list(url.saltenv ?? saltenv);
  return name !== undefined && (name === '.' || files.includes(name) || folders.includes(name));
}

/** Of each item, the text: an address, an address with its hash, or a package with its address. */
const addressesIn = (value: Value): string[] =>
  [value]
    .flat()
    .flatMap((item) => (item instanceof Dict ? [...item].flat() : [item]))
    .filter((item) => typeof item === 'string');

/** The `salt://` files that a state names and the tree lacks. One of a `source` list is enough. */
export async function missingSources(state: LowState, context: Context): Promise<Problem[]> {
  const problems: Problem[] = [];
  for (const key of ['source', 'sources']) {
    const value = state.args.get(key) ?? null;
    const choices =
      key === 'source'
        ? [[value].flat().flatMap((one) => addressesIn(one).slice(0, 1))]
        : addressesIn(value).map((one) => [one]);
    for (const addresses of choices) {
      const served = await Promise.all(addresses.map((address) => isServed(context, address)));
      if (served.length === 0 || served.includes(true)) continue;
      const { files } = await context.tree.list(context.saltenv);
      const hint = didYouMean(
        addresses[0] ?? '',
        files.map((name) => `salt://${name}`),
      );
      const message = `${addresses.join(' or ')} is not in the environment '${context.saltenv}'${hint}`;
      problems.push({ message, place: state.placeOf(key) });
    }
  }
  return problems;
}

/** What the state's own `check` finds, such as a template that does not render. */
export async function ownFault(
  state: LowState,
  definition: StateDefinition,
  context: Context,
  declarations: readonly Dict[],
): Promise<Problem | undefined> {
  const declaration = showLow(state);
  try {
    const { values } = bindArguments(definition.args, [], ownArguments(state, definition));
    await definition.check?.(values, outsideRun(context, declaration, declarations));
    return undefined;
  } catch (error) {
    if (!isExpected(error)) throw error;
    return {
      message: messageOf(error),
      place: error instanceof SourceError ? undefined : state.place,
    };
  }
}
