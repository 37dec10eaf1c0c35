import { resolve } from 'node:path';
import { BrineError } from '@brine/common/errors/error.ts';
import { MissingProgram, runProcess } from '@brine/common/process/run.ts';
import { findProgram, searchPath } from '@brine/common/process/which.ts';
import { toValue } from '@brine/common/values/convert.ts';
import { deepCopy } from '@brine/common/values/copy.ts';
import { parseAs } from '@brine/common/values/schemas.ts';
import type { Value } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import type { GrainsHost } from '../../grains/module-layers.ts';
import { checkWroteNothing, readOnlyPrefix } from '../../host/read-only.ts';
import { WouldAct } from '../../host/would-act.ts';
import type * as Published from '../../public-api/brine.d.ts';
import type { Extension } from '../../sync/installed.ts';
import { callNested } from '../nested-call.ts';
import { exempt } from './dry-run.ts';
import { plainMapping } from './shapes.ts';

const LEVELS = ['debug', 'info', 'warn', 'error'] as const;

export type ModuleHost = Omit<GrainsHost, 'config'>;

export function grainsContext(
  host: ModuleHost & Pick<Context, 'readOnly'>,
): Record<keyof Published.GrainsContext, unknown> {
  const { id, log, signal, environment } = host;
  async function run(argv: string[], options: Published.RunOptions = {}): Promise<Published.Ran> {
    if (!Array.isArray(argv)) throw new BrineError('run takes a list: a program and its arguments');
    const { cwd, stdin } = options;
    const env = { ...environment, ...options.env };
    const prefix = host.readOnly ? readOnlyPrefix(argv) : [];
    const [program = ''] = argv;
    const place = program.includes('/') ? resolve(cwd ?? '', program) : program;
    // Behind the prefix, a missing program would pass for one that exited with 127.
    if (host.readOnly && !findProgram(place, searchPath(env['PATH']))) {
      throw new MissingProgram(`there is no program '${program}'`);
    }
    const ran = await runProcess([...prefix, ...argv], { cwd, stdin, env, signal, pipes: 'apart' });
    if (ran.aborted) throw new BrineError(`${argv[0]} was stopped`);
    if (host.readOnly) checkWroteNothing(ran.stderr);
    return { code: ran.code, stdout: ran.stdout.toString(), stderr: ran.stderr.toString() };
  }
  return {
    id,
    log: Object.fromEntries(
      LEVELS.map((level) => [level, exempt((message: string) => log[level](message))]),
    ),
    opts: async () => deepCopy(host.opts),
    grains: exempt(async () => deepCopy(await host.grains.current())),
    run: exempt(run),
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
    const kwargs = parseAs('the keywords of call', plainMapping, keywords);
    const [from, looking] = [
      { file: caller.file.label },
      caller.looking?.() ?? context.readOnly ?? false,
    ];
    const functions = name === caller.name ? context.functions.builtIn : context.functions;
    if (context.readOnly && (await functions.traitsOf(name)).probe === 'scratch')
      throw new WouldAct(`${name} makes a file`);
    try {
      const nested = { name, args: args.map(toValue), kwargs, from, looking };
      return await callNested(context, nested, functions);
    } catch (error) {
      if (!(error instanceof WouldAct) || context.readOnly) throw error;
      throw new BrineError(`${error.message}, so call it in the action that change() is given`);
    }
  }
  return {
    ...grainsContext(context),
    pillar: exempt(async () => deepCopy(await context.pillar.current())),
    call: exempt(call),
  };
}
