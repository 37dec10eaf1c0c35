import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { fields, flag, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import {
  change,
  defineState,
  unchanged,
  type Applied,
  type Plan,
  type StateTraits,
} from '../../define/define-state.ts';
import { noPaths } from '../../define/locks.ts';
import { describeResult, type CommandResult } from '../../host/command.ts';
import { isFolder } from '../../host/files/status.ts';
import {
  checkUser,
  cmdParameters,
  missingScript,
  runScript,
  runTemplated,
  scriptParameters,
} from '../../sources/script.ts';
import { readReport } from './stateful.ts';

export const traits: StateTraits = { locks: noPaths };

const runArgs = {
  name: scalarText,
  ...cmdParameters,
  stateful: z
    .union(
      [flag, z.array(fields(z.object({ test_name: scalarText })))],
      'expected True, False or a list with `test_name`',
    )
    .default(false),
  ignore_timeout: flag.default(false),
};
const scriptArgs = { ...runArgs, source: scalarText.optional(), ...scriptParameters };
type RunArgs = Arguments<typeof runArgs>;

function judge(ran: CommandResult, args: RunArgs, comment: string): Applied {
  const retcode = args.ignore_timeout && ran.ending === 'timed-out' ? 0 : ran.retcode;
  const changes = describeResult({ ...ran, retcode }, args.hide_output);
  const result = retcode === 0;
  if (!args.stateful) return { result, changes, comment };
  // Hidden output must still be read, or the state would never report a change.
  const report = readReport(describeResult({ ...ran, retcode }), result);
  if (args.hide_output && report.changes.size > 0)
    report.changes.set('stdout', '').set('stderr', '');
  return report;
}

/** `quote` is the mark that Salt puts round the name in this state's comments. */
async function planExecution(
  args: RunArgs,
  quote: string,
  changes: Dict,
  execute: (name: string, comment: string) => Promise<Applied>,
): Promise<Plan> {
  await checkUser(args);
  const described = (name: string): string => `Command ${quote}${name}${quote}`;
  const attempt = (name: string): Promise<Applied> => {
    if (args.cwd && !args.template && !isFolder(args.cwd)) {
      throw new BrineError(`Desired working directory "${args.cwd}" is not available`);
    }
    return execute(name, `${described(name)} run`);
  };
  const would = `${described(args.name)} would have been executed`;

  const plan = change(changes, { would, did: '' }, () => attempt(args.name));
  const testName = Array.isArray(args.stateful) ? args.stateful[0]?.test_name : undefined;
  if (testName === undefined) return plan;
  const predict = async (): Promise<Applied> => {
    const tried = await attempt(testName);
    return { ...tried, result: tried.result && tried.changes?.size ? undefined : tried.result };
  };
  return { ...plan, predict };
}

function planRun(args: RunArgs, context: Context): Promise<Plan> {
  // Only a stateful command itself can tell what it changes.
  const changes = args.stateful ? new Dict() : dict({ cmd: args.name });
  return planExecution(args, '"', changes, async (name, comment) =>
    judge(await runTemplated(context, name, { ...args, python_shell: true }), args, comment),
  );
}

function planScript(args: Arguments<typeof scriptArgs>, context: Context): Promise<Plan> {
  return planExecution(args, "'", new Dict(), async (name, comment) => {
    const [first = '', ...rest] = name.split(' ');
    const source = args.source ?? first;
    const options = { ...args, args: args.args || rest.join(' '), python_shell: true };
    const ran = await runScript(context, source, options);
    if (ran) return judge(ran, args, comment);
    return {
      result: false,
      changes: missingScript(),
      comment: `Unable to cache script ${source} from saltenv '${args.saltenv ?? context.saltenv}'`,
    };
  });
}

async function planWaiting(args: RunArgs): Promise<Plan> {
  await checkUser(args);
  return unchanged('');
}

export const run = defineState({
  summary: 'Run a shell command. Guard it with `unless`, `onlyif`, `creates` or `onchanges`.',
  args: runArgs,
  check: checkUser,
  plan: planRun,
  onWatch: planRun,
});

export const wait = defineState({
  summary: 'Run a shell command when a watched state changes.',
  args: runArgs,
  check: checkUser,
  plan: planWaiting,
  onWatch: planRun,
});
export { wait as watch };

export const script = defineState({
  summary: 'Fetch a script and run it. What follows the first word of `name` is its arguments.',
  args: scriptArgs,
  check: checkUser,
  plan: planScript,
  onWatch: planScript,
});

export const wait_script = defineState({
  summary: 'Fetch a script and run it when a watched state changes.',
  args: scriptArgs,
  check: checkUser,
  plan: planWaiting,
  onWatch: planScript,
});
