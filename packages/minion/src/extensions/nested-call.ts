import type { Place } from '@brine/common/errors/source-error.ts';
import { bindCall } from '@brine/common/registry/bind-call.ts';
import { deepCopy } from '@brine/common/values/copy.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import { runDefinition, valueOf } from '../define/call.ts';
import type { Context } from '../define/context.ts';
import { WouldAct } from '../host/would-act.ts';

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
  context.render.observe?.(name, definition, from);
  const traits = await functions.traitsOf(name);
  const keywords = new Dict(kwargs);
  if (looking && definition.effect === 'changes-host' && !traits.probe) {
    if (definition.output !== 'highstate') throw new WouldAct(`${name} changes the host`);
    keywords.set('test', true);
  }
  if (context.readOnly && traits.acts) {
    const bound = bindCall(name, definition.args, args, keywords, context.log);
    if (traits.acts(bound)) throw new WouldAct(`this call of ${name} changes something`);
  }
  const inner: Context = { ...context, caller: 'tree' };
  return deepCopy(valueOf(await runDefinition(inner, name, definition, args, keywords)));
}
