import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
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
  scriptSourceParameters,
} from '../../sources/script.ts';
import { readReport } from './stateful.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    'Run a shell command or a script as a step of a state run. It counts as a change whenever it runs, so guard it or make it `stateful`.',
  example: `
make-dhparam:
  cmd.run:
    - name: openssl dhparam -dsaparam -out /etc/ssl/dhparam.pem 2048
    - creates: /etc/ssl/dhparam.pem
    - timeout: 600`,
  guide: 'commands.md',
  differences: [
    "A `timeout` kills the command's whole process group. Salt kills the shell and leaves its children running.",
    '`user` fails the state unless it names the user who would run the command anyway. Salt ignores it, so the command runs as root.',
    '`umask: 0` is applied. In Salt it is an error.',
    'If `env` is a list and an item has several keys, all are set. Salt drops all the variables.',
    "With `stateful` and `hide_output`, the command's report is still read. Salt then never reports a change.",
  ],
};

export const traits: StateTraits = { locks: noPaths };

const runArgs = {
  name: scalarText.describe('The command line, which a shell runs.'),
  ...cmdParameters,
  stateful: z
    .union(
      [flag, z.array(fields(z.object({ test_name: scalarText })))],
      'expected True, False or a list with `test_name`',
    )
    .default(false)
    .describe(
      "Let the command report whether it changed anything, with a last line such as `changed=yes comment='Rebuilt'`, or with a JSON object. Give `[{test_name: COMMAND}]` to also name a command for dry runs.",
    ),
  ignore_timeout: flag.default(false).describe('Succeed even if `timeout` killed the command.'),
  ignore_retcode: cmdParameters.ignore_retcode.describe(
    'Ignored. To accept other exit statuses, use `success_retcodes`.',
  ),
};
const scriptArgs = {
  ...runArgs,
  ...scriptSourceParameters,
  source: scalarText
    .optional()
    .describe(
      "The script's `salt://` or web address, or its path on the minion. Without it, the first word of `name`.",
    ),
  ...scriptParameters,
  name: runArgs.name.describe(
    "The script's address, and then its arguments. With `source` the first word is ignored, and with `args` the others are.",
  ),
};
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
  summary:
    'Run a shell command. It runs every time, unless `creates`, `unless`, `onlyif` or `onchanges` prevents it.',
  args: runArgs,
  check: checkUser,
  plan: planRun,
  onWatch: planRun,
});

export const wait = defineState({
  summary: 'Run a shell command only when a state in its `watch` has changed something.',
  args: runArgs,
  check: checkUser,
  plan: planWaiting,
  onWatch: planRun,
});
export { wait as watch };

export const script = defineState({
  summary:
    'Fetch a script and run it. It runs every time, unless `creates`, `unless`, `onlyif` or `onchanges` prevents it.',
  args: scriptArgs,
  differences: [
    'Arguments after a `salt://` address in `name` are passed to the script. Salt fails.',
  ],
  check: checkUser,
  plan: planScript,
  onWatch: planScript,
});

export const wait_script = defineState({
  summary: 'Fetch a script and run it only when a state in its `watch` has changed something.',
  args: scriptArgs,
  check: checkUser,
  plan: planWaiting,
  onWatch: planScript,
});
