import { BrineError } from '@brine/common/errors/error.ts';
import type { Place } from '@brine/common/errors/source-error.ts';
import { deepCopy } from '@brine/common/values/copy.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import { runDefinition, valueOf } from '../api/call.ts';
import type { Context } from '../api/context.ts';

/** These can change a host, but are also how a state looks at one. */
const USED_TO_LOOK =
  /^(cmd\.|temp\.|cp\.(cache_|get_url$)|http\.query$|pkg\.refresh_db$|postgres\.psql_query$)/;

/** A state that may only look called a function that acts. */
export class WouldAct extends BrineError {}

export interface NestedCall {
  readonly name: string;
  readonly args: readonly Value[];
  readonly kwargs: Dict;
  readonly from: Place;
  /** The caller is a state that is planning, or in a dry run. */
  readonly looking: boolean;
}

/** Runs a function for an extension, and gives a value that is the extension's to change. */
export async function callNested(
  context: Context,
  { name, args, kwargs, from, looking }: NestedCall,
  functions = context.functions,
): Promise<Value> {
  const definition = await functions.require(name);
  context.observe?.(name, definition, from);
  const keywords = new Dict(kwargs);
  if (looking && definition.effect === 'changes-host' && !USED_TO_LOOK.test(name)) {
    if (definition.output !== 'highstate') throw new WouldAct(`${name} changes the host`);
    keywords.set('test', true);
  }
  const inner: Context = { ...context, caller: 'tree' };
  return deepCopy(valueOf(await runDefinition(inner, name, definition, args, keywords)));
}
