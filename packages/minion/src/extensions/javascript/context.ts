import { BrineError } from '@brine/common/errors/error.ts';
import { runProcess } from '@brine/common/process/run.ts';
import { toValue } from '@brine/common/values/convert.ts';
import { deepCopy } from '@brine/common/values/copy.ts';
import type { Value } from '@brine/common/values/value.ts';
import type { Context } from '../../api/context.ts';
import { builtInFunctions } from '../../functions/built-in.ts';
import type { GrainsHost } from '../../grains/module-layers.ts';
import type * as Published from '../../public/brine.d.ts';
import type { Extension } from '../installed.ts';
import { callNested, WouldAct } from '../nested-call.ts';
import { checked, plainMapping } from './shapes.ts';

export function grainsContext(host: GrainsHost): Record<keyof Published.GrainsContext, unknown> {
  const { id, log, signal, environment } = host;
  async function run(argv: string[], options: Published.RunOptions = {}): Promise<Published.Ran> {
    if (!Array.isArray(argv)) throw new BrineError('run takes a list: a program and its arguments');
    const { cwd, stdin } = options;
    const env = { ...environment, ...options.env };
    const ran = await runProcess(argv, { cwd, stdin, env, signal, pipes: 'apart' });
    if (ran.aborted) throw new BrineError(`${argv[0]} was stopped`);
    return { code: ran.code, stdout: ran.stdout.toString(), stderr: ran.stderr.toString() };
  }
  return {
    id,
    log,
    opts: async () => deepCopy(host.opts),
    grains: async () => deepCopy(await host.grains.current()),
    run,
  };
}

export interface Caller {
  readonly file: Extension;
  /** A function's own dotted name. */
  readonly name?: string;
  /** Whether a state is still planning. */
  looking?(): boolean;
}

/** The part of a context that modules are promised. */
export function publishedContext(
  context: Context,
  caller: Caller,
): Record<keyof Published.Context, unknown> {
  async function call(name: string, args: unknown[] = [], keywords: unknown = {}): Promise<Value> {
    if (!Array.isArray(args)) throw new BrineError('call takes a list of positional arguments');
    const kwargs = checked('the keywords of call', plainMapping, keywords);
    const [from, looking] = [{ file: caller.file.label }, caller.looking?.() ?? false];
    const functions = name === caller.name ? builtInFunctions : context.functions;
    try {
      const nested = { name, args: args.map(toValue), kwargs, from, looking };
      return await callNested(context, nested, functions);
    } catch (error) {
      if (!(error instanceof WouldAct)) throw error;
      throw new BrineError(`${error.message}, so call it in the action that change() is given`);
    }
  }
  return {
    ...grainsContext(context),
    pillar: async () => deepCopy(await context.pillar.current()),
    call,
  };
}
