import type { Place } from '@brine/common/errors/source-error.ts';
import type { Arguments, Parameters } from '@brine/common/registry/bind-arguments.ts';
import { bindCall } from '@brine/common/registry/bind-call.ts';
import { deepCopy } from '@brine/common/values/copy.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import { runDefinition, valueOf } from '../define/call.ts';
import type { Context } from '../define/context.ts';
import { WouldAct } from '../host/would-act.ts';

/** These can change a host, but are also how a state looks at one. */
const USED_TO_LOOK =
  /^(cmd\.|temp\.|cp\.(cache_|get_url$)|http\.query$|pkg\.refresh_db$|postgres\.psql_query$)/;

/** Whether one of those is asked for more than a look. */
function acts(name: string, args: Arguments<Parameters>): boolean {
  if (name === 'http.query') return !/^(GET|HEAD|OPTIONS)$/i.test(String(args['method']));
  if (name === 'cp.get_url') return Boolean(args['dest']);
  if (name === 'postgres.psql_query') return args['write'] === true;
  return name === 'cmd.run_bg' || args['bg'] === true;
}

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
  const keywords = new Dict(kwargs);
  if (looking && definition.effect === 'changes-host' && !USED_TO_LOOK.test(name)) {
    if (definition.output !== 'highstate') throw new WouldAct(`${name} changes the host`);
    keywords.set('test', true);
  }
  if (context.readOnly && USED_TO_LOOK.test(name)) {
    const bound = bindCall(name, definition.args, args, keywords, context.log);
    if (acts(name, bound)) throw new WouldAct(`this call of ${name} changes something`);
  }
  const inner: Context = { ...context, caller: 'tree' };
  return deepCopy(valueOf(await runDefinition(inner, name, definition, args, keywords)));
}
