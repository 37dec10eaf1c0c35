import { BrineError } from '@brine/common/errors/error.ts';
import { didYouMean } from '@brine/common/errors/suggest.ts';
import { warnOnce } from '@brine/common/log/log.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import { BadArguments, bindArguments, type Arguments, type Parameters } from './bind-arguments.ts';
import type { Context } from './context.ts';
import { Outcome, type FunctionDefinition } from './define-function.ts';

export class NotAvailable extends BrineError {}

export async function findFunction(context: Context, name: string): Promise<FunctionDefinition> {
  const definition = await context.functions.get(name);
  if (definition) return definition;
  const hint = didYouMean(name, (await context.functions.all()).keys());
  throw new NotAvailable(`'${name}' is not available.${hint}`);
}

function bind(
  context: Context,
  name: string,
  parameters: Parameters,
  args: readonly Value[],
  kwargs: Dict,
): Arguments<Parameters> {
  try {
    const { values, unknown, ineffective } = bindArguments(parameters, args, kwargs);
    const [stray] = unknown;
    if (stray !== undefined) {
      const hint = didYouMean(stray, Object.keys(parameters));
      throw new BadArguments(`it has no argument '${stray}'${hint}`);
    }
    for (const key of ineffective) warnOnce(context.log, `${name}: ${key} has no effect in Brine`);
    return values;
  } catch (error) {
    if (!(error instanceof BadArguments)) throw error;
    throw new BadArguments(`Passed invalid arguments to ${name}: ${error.message}`);
  }
}

/** Binds the arguments and runs a function, without a promise unless the function makes one. */
export function runDefinition(
  context: Context,
  name: string,
  definition: FunctionDefinition,
  args: readonly Value[],
  kwargs: Dict,
): Value | Outcome | Promise<Value | Outcome> {
  return definition.run(bind(context, name, definition.args, args, kwargs), context);
}

/** Calls a function by name, for its value and return code. */
export async function invoke(
  context: Context,
  name: string,
  args: readonly Value[] = [],
  kwargs = new Dict(),
): Promise<Outcome> {
  const returned = await runDefinition(
    context,
    name,
    await findFunction(context, name),
    args,
    kwargs,
  );
  return returned instanceof Outcome ? returned : new Outcome(returned, 0);
}
