import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { which as locate } from '@brine/common/process/which.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { matchesGlob } from '@brine/common/text/glob.ts';
import { str } from '@brine/common/values/repr.ts';
import { flag, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { dict, truthy, type Value } from '@brine/common/values/value.ts';
import { invoke } from '../define/call.ts';
import type { Context } from '../define/context.ts';
import {
  defineFunction,
  Outcome,
  type FunctionDefinition,
  type FunctionTraits,
} from '../define/define-function.ts';
import { findIdentity } from '../host/accounts/run-as.ts';
import type { CommandOptions } from '../host/command-options.ts';
import { describeResult, runCommand, type CommandResult } from '../host/command.ts';
import { withPrivateFile } from '../host/private-file.ts';
import { savedCommandLimits } from '../pillar/command-limits.ts';
import { errorsOf } from '../pillar/pillar.ts';
import {
  checkUser,
  cmdParameters,
  missingScript,
  runScript,
  runTemplated,
  scriptParameters,
} from '../sources/script.ts';

export const traits: FunctionTraits = { probe: 'asks', acts: ({ bg }) => bg === true };

const shared = { ...cmdParameters, python_shell: flag.optional() };
type Shared = Arguments<typeof shared>;
type Show = (result: CommandResult, hidden: boolean) => Value;

const stdout: Show = (result, hidden) => (hidden ? '' : result.stdout);
const stderr: Show = (result, hidden) => (hidden ? '' : result.stderr);

function outcome(result: CommandResult, args: Shared, show: Show): Outcome {
  return new Outcome(show(result, args.hide_output), args.ignore_retcode ? 0 : result.retcode);
}

/** A template may build its command from data, so it must ask for a shell explicitly. */
function usesShell({ caller, opts }: Context): boolean {
  return caller === 'operator' || opts.get('cmd_safe') === false;
}

/** A list of globs from the config, else the grains, else pillar. */
async function globsOf(context: Context, key: string): Promise<string[]> {
  // Commands must still run when pillar is broken, so that an operator can investigate.
  const pillar = context.pillar.evenIfBroken();
  const held =
    context.job.commandLimits ??
    (errorsOf(await pillar.current()).length > 0 ? savedCommandLimits(context.config) : undefined);
  const kwargs = dict(held ? { default: held.get(key), omit_pillar: true, omit_master: true } : {});
  const { value } = await invoke({ ...context, pillar }, 'config.get', [key], kwargs);
  return truthy(value) ? [value].flat().map(str) : [];
}

async function checkPermitted(context: Context, command: string, args: Shared): Promise<void> {
  await checkUser(args);
  if (context.caller !== 'operator') return;
  const matches = (glob: string): boolean => matchesGlob(glob, command);
  const refused = await globsOf(context, 'cmd_blacklist_glob');
  const allowed = await globsOf(context, 'cmd_whitelist_glob');
  if (refused.some(matches) || (allowed.length > 0 && !allowed.some(matches))) {
    throw new BrineError(`The shell command "${command}" is not permitted`);
  }
}

function runner(summary: string, show: Show, presets: CommandOptions = {}): FunctionDefinition {
  return defineFunction({
    summary,
    args: {
      cmd: z.union([scalarText, z.array(scalarText)], 'expected a command, or a list of its words'),
      ...shared,
      raise_err: flag.default(false),
    },
    effect: 'changes-host',
    unsteady: true,
    acts: ({ bg }) => Boolean(presets.bg ?? bg),
    async run({ cmd, ...args }, context) {
      await checkPermitted(context, [cmd].flat().join(' '), args);
      const python_shell = args.python_shell ?? presets.python_shell ?? usesShell(context);
      const result = await runTemplated(context, cmd, { ...args, ...presets, python_shell });
      const ended = outcome(result, args, show);
      if (args.raise_err && ended.retcode !== 0) {
        throw new BrineError(str(stdout(result, args.hide_output)));
      }
      return ended;
    },
  });
}

const merged = { redirect_stderr: true };

export const run = runner('Run a command, for all that it prints.', stdout, merged);
export const shell = runner('`cmd.run`, through a shell even in a template.', stdout, {
  ...merged,
  python_shell: true,
});
export const run_stdout = runner('Run a command, for its standard output.', stdout);
export const run_stderr = runner('Run a command, for its standard error.', stderr);
export const run_all = runner(
  'Run a command, for its `pid`, `retcode`, `stdout` and `stderr`.',
  describeResult,
);
export const retcode: FunctionDefinition = {
  ...runner('Run a command, for its exit status.', (r) => r.retcode, merged),
  unsteady: false,
};
export const run_bg = runner(
  'Start a command in the background, and give its `pid`.',
  ({ pid }) => dict({ pid }),
  { bg: true },
);

function scriptRunner(summary: string, show: Show, missing: () => Value): FunctionDefinition {
  return defineFunction({
    summary,
    args: {
      source: scalarText,
      args: scriptParameters.args,
      ...shared,
      context: scriptParameters.context,
      defaults: scriptParameters.defaults,
    },
    effect: 'changes-host',
    async run(args, context) {
      await checkPermitted(context, `${args.source} ${args.args ?? ''}`.trimEnd(), args);
      const python_shell = args.python_shell ?? usesShell(context);
      const result = await runScript(context, args.source, { ...args, python_shell });
      return result ? outcome(result, args, show) : new Outcome(missing(), 1);
    },
  });
}

export const script = scriptRunner(
  'Fetch a script and run it, for what `cmd.run_all` gives.',
  describeResult,
  missingScript,
);
export const script_retcode = scriptRunner(
  'Fetch a script and run it, for its exit status.',
  (result) => result.retcode,
  () => 1,
);

function codeRunner(summary: string, show: Show): FunctionDefinition {
  const { cwd, ...others } = shared;
  return defineFunction({
    summary,
    args: {
      lang: scalarText,
      code: scalarText,
      cwd,
      args: oneOrMany(scalarText).default([]),
      ...others,
    },
    effect: 'changes-host',
    async run(args, context) {
      await checkPermitted(context, `${args.lang} ${args.code}`, args);
      const owner = (await findIdentity(args.runas))?.user;
      const result = await withPrivateFile({ content: args.code, mode: 0o400, owner }, (path) =>
        runCommand(context, [args.lang, path, ...args.args], args),
      );
      return outcome(result, args, show);
    },
  });
}

export const exec_code = codeRunner('Run code with an interpreter, for its output.', stdout);
export const exec_code_all = codeRunner(
  'Run code with an interpreter, for what `cmd.run_all` gives.',
  describeResult,
);

export const which = defineFunction({
  summary: 'The path of a program, or None.',
  args: { cmd: scalarText },
  effect: 'reads-host',
  run: ({ cmd }) => locate(cmd) ?? null,
});

export const which_bin = defineFunction({
  summary: 'The path of the first of these programs that is installed, or None.',
  args: { cmds: oneOrMany(scalarText) },
  effect: 'reads-host',
  run: ({ cmds }) => cmds.map(locate).find(Boolean) ?? null,
});

export const has_exec = defineFunction({
  summary: 'Whether a program is installed.',
  args: { cmd: scalarText },
  effect: 'reads-host',
  run: ({ cmd }) => locate(cmd) !== undefined,
});
