import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { which as locate } from '@brine/common/process/which.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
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
  scriptSourceParameters,
} from '../sources/script.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Run commands, scripts and pieces of code on a minion.',
  example: `
brine '*' cmd.run 'df -h /'
brine '*' cmd.run_all 'id -un' runas=nobody timeout=10
brine '*' cmd.script salt://scripts/report.sh daily`,
  guide: 'commands.md',
  differences: [
    "A `timeout` kills the command's whole process group. Salt kills the shell and leaves its children running.",
    '`user` is an error unless it names the user who would run the command anyway. Salt ignores it, so the command runs as root.',
    '`umask=0` is applied. In Salt it is an error.',
    'If `env` is a list and an item has several keys, all are set. Salt drops all the variables.',
  ],
};

export const traits: FunctionTraits = { probe: 'asks', acts: ({ bg }) => bg === true };

const shared = {
  ...cmdParameters,
  python_shell: flag
    .optional()
    .describe(
      'Whether a shell runs the command line, so that pipes and `$NAME` work. Otherwise it is only split into words. On by default for a call from the command line, but off for one from a template or module, unless the config has `cmd_safe: False`.',
    ),
};
const alwaysMerged = shared.redirect_stderr.describe(
  'Ignored. Standard error is always merged into the output.',
);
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
      cmd: z
        .union([scalarText, z.array(scalarText)], 'expected a command, or a list of its words')
        .describe('The command line, or a list of its words. A list is run without a shell.'),
      ...shared,
      ...(presets.redirect_stderr && { redirect_stderr: alwaysMerged }),
      ...(presets.bg && {
        bg: shared.bg.describe('Ignored. The command always runs in the background.'),
      }),
      ...(presets.python_shell && {
        python_shell: shared.python_shell.describe(
          'Whether a shell runs the command line. On unless False.',
        ),
      }),
      raise_err: flag
        .default(false)
        .describe(
          'Turn an exit status other than 0 into an error, with the output as its message. In a template, that stops the rendering.',
        ),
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

export const run = runner(
  'Run a command, and return its standard output and standard error as one text.',
  stdout,
  merged,
);
export const shell = runner(
  'Like `cmd.run`, but it uses a shell also when it is called from a template.',
  stdout,
  {
    ...merged,
    python_shell: true,
  },
);
export const run_stdout = runner('Run a command, and return its standard output.', stdout);
export const run_stderr = runner('Run a command, and return its standard error.', stderr);
export const run_all = runner(
  'Run a command, and return its `pid`, `retcode`, `stdout` and `stderr`.',
  describeResult,
);
export const retcode: FunctionDefinition = {
  ...runner('Run a command, and return its exit status.', (r) => r.retcode, merged),
  unsteady: false,
};
export const run_bg = runner(
  'Start a command in the background, and return its `pid`.',
  ({ pid }) => dict({ pid }),
  { bg: true },
);

function scriptRunner(summary: string, show: Show, missing: () => Value): FunctionDefinition {
  return defineFunction({
    summary,
    args: {
      source: scalarText.describe(
        "The script's `salt://` or web address, or its path on the minion.",
      ),
      args: scriptParameters.args,
      ...shared,
      ...scriptSourceParameters,
      python_shell: shared.python_shell.describe(
        'Whether a shell expands `args`. Otherwise they are only split into words. The default is as for `cmd.run`.',
      ),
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
  'Fetch a script and run it. It returns the `pid`, `retcode`, `stdout` and `stderr`.',
  describeResult,
  missingScript,
);
export const script_retcode = scriptRunner(
  'Fetch a script and run it. It returns the exit status, or 1 if there is no such script.',
  (result) => result.retcode,
  () => 1,
);

function codeRunner(summary: string, show: Show): FunctionDefinition {
  const { cwd, ...others } = shared;
  return defineFunction({
    summary,
    args: {
      lang: scalarText.describe('The interpreter to run, such as `python3`.'),
      code: scalarText.describe(
        'The program text. The interpreter gets it as the path of a private temporary file.',
      ),
      cwd,
      args: oneOrMany(scalarText)
        .default([])
        .describe('Arguments for the program, which follow that path.'),
      ...others,
      template: others.template.describe('Ignored. The code is not rendered.'),
      python_shell: others.python_shell.describe(
        'Ignored. The interpreter is started without a shell.',
      ),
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

export const exec_code = codeRunner(
  'Run a piece of code with an interpreter, and return its standard output.',
  stdout,
);
export const exec_code_all = codeRunner(
  'Run a piece of code with an interpreter, and return its `pid`, `retcode`, `stdout` and `stderr`.',
  describeResult,
);

export const which = defineFunction({
  summary: 'Return the path of a program, or None if it is not installed.',
  args: { cmd: scalarText.describe('The name of the program to look for, such as `git`.') },
  effect: 'reads-host',
  run: ({ cmd }) => locate(cmd) ?? null,
});

export const which_bin = defineFunction({
  summary: 'Return the path of the first of several programs that is installed, or None.',
  args: {
    cmds: oneOrMany(scalarText).describe('The names of the programs, in order of preference.'),
  },
  effect: 'reads-host',
  run: ({ cmds }) => cmds.map(locate).find(Boolean) ?? null,
});

export const has_exec = defineFunction({
  summary: 'Return whether a program is installed.',
  args: { cmd: scalarText.describe('The name of the program to look for, such as `git`.') },
  effect: 'reads-host',
  run: ({ cmd }) => locate(cmd) !== undefined,
});
