import { realpathSync } from 'node:fs';
import { basename } from 'node:path';
import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { findProgram, searchPath } from '@brine/common/process/which.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { anyValue, scalarText } from '@brine/common/values/schemas.ts';
import type { Value } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { defineFunction, type FunctionDefinition } from '../../define/define-function.ts';
import { checked, tryProgram } from '../../host/program.ts';
import { isBooted } from '../../host/services/systemctl.ts';

const MINUTE_MS = 60_000;

/** YAML reads the times from 1:00 to 23:59 as these numbers, in base 60. */
const mayBeTimeOfDay = (given: Value): given is number =>
  typeof given === 'number' && Number.isInteger(given) && given >= 60 && given < 24 * 60;

function refuseAmbiguous(given: Value, context: z.RefinementCtx): void {
  if (!mayBeTimeOfDay(given)) return;
  const time = `${Math.floor(given / 60)}:${String(given % 60).padStart(2, '0')}`;
  const message = `YAML reads both ${time} and ${given} as the same number; write ${given}m for minutes, or for the time of day '${time}' (on a command line, "'${time}'")`;
  context.addIssue({ code: 'custom', message });
}

const WHEN = /^(now|\+?\d{1,6}m?|([01]?\d|2[0-3]):[0-5]\d)$/;

const at_time = takes(
  'text or a number',
  anyValue
    .superRefine(refuseAmbiguous)
    .pipe(scalarText)
    .pipe(z.string().regex(WHEN, 'expected minutes, or a time as HH:MM'))
    .transform((when) => when.replace(/m$/, '')),
)
  .default('now')
  .describe(
    `How many minutes to wait, such as \`5\` or \`90m\`, or a local time of day, quoted twice as in \`"'23:30'"\`. A bare number from 60 to 1439 is refused, since YAML reads an unquoted 23:30 as 1410.`,
  );

const differences = [
  'In a job from the master or the schedule, the host goes down only when the whole job has ended and returned. Salt runs the command at once, so its return is often lost.',
  'If the command fails, so does the function. Salt returns its error as the value.',
];

const timedDifferences = [
  ...differences,
  'A wait of 60 to 1439 minutes needs its unit, as in `90m`. Salt takes a bare number, and so waits 1410 minutes for an unquoted `23:30`.',
];

/** How long `shutdown` waits, for its argument `when`. */
function delayOf(when: string): number {
  if (when === 'now') return 0;
  const [hours = 0, minutes] = when.split(':').map(Number);
  if (minutes === undefined) return Number(when) * MINUTE_MS;
  const then = new Date();
  then.setHours(hours, minutes, 0, 0);
  if (then.getTime() <= Date.now()) then.setDate(then.getDate() + 1);
  return then.getTime() - Date.now();
}

async function runNow(context: Context, argv: string[]): Promise<string> {
  const { stdout, stderr } = checked(argv, await tryProgram(context, argv));
  return `${stdout}\n${stderr}`.trim();
}

/** Whether a program can be expected to work. One that cannot is run at once, to report why. */
function mayBeDeferred({ environment }: Context, program: string): boolean {
  const path = findProgram(program, searchPath(environment.PATH));
  if (path === undefined) throw new BrineError(`this host has no program '${program}'`);
  const needsSystemd = ['systemctl', 'systemd'].includes(basename(realpathSync(path)));
  return process.geteuid?.() === 0 && (!needsSystemd || isBooted());
}

/** Runs a command that takes the host down after `delayMs`. One with no delay waits for the return. */
async function takeDown(
  context: Context,
  argv: [string, ...string[]],
  { delayMs = 0, reboots = false } = {},
): Promise<string> {
  const { shutdown: hooks } = context.job;
  const isDeferred = hooks && delayMs === 0 && mayBeDeferred(context, argv[0]);
  if (isDeferred) hooks.afterReturn(() => runNow(context, argv));
  const said = isDeferred ? '' : await runNow(context, argv);
  if (reboots) hooks?.expectReboot(delayMs);
  return said;
}

export const reboot = defineFunction({
  summary:
    'Reboot the host. The job returns first. In a rollout, the minion keeps its turn until it has booted again.',
  args: { at_time },
  differences: timedDifferences,
  effect: 'changes-host',
  run: ({ at_time: when }, context) =>
    takeDown(context, ['shutdown', '-r', when], { delayMs: delayOf(when), reboots: true }),
});

export const shutdown = defineFunction({
  summary: 'Shut the host down, and turn it off. The job returns first.',
  args: { at_time },
  differences: timedDifferences,
  effect: 'changes-host',
  run: ({ at_time: when }, context) =>
    takeDown(context, ['shutdown', '-h', when], { delayMs: delayOf(when) }),
});

const stopWith = (program: string, summary: string): FunctionDefinition =>
  defineFunction({
    summary: `${summary} The job returns first.`,
    args: {},
    differences,
    effect: 'changes-host',
    run: (_, context) => takeDown(context, [program]),
  });

export const halt = stopWith('halt', 'Shut the host down, and leave its power on.');
export const poweroff = stopWith('poweroff', 'Shut the host down now, and turn it off.');

export const init = defineFunction({
  summary: 'Change the runlevel. For 0, 1, S and 6, which stop the minion, the job returns first.',
  args: {
    runlevel: scalarText
      .pipe(z.string().regex(/^[0-6SsQqUu]$/, 'expected a runlevel, such as 3'))
      .describe('The runlevel, such as `3`.'),
  },
  differences,
  effect: 'changes-host',
  run: ({ runlevel }, context) =>
    /[016s]/i.test(runlevel)
      ? takeDown(context, ['init', runlevel], { reboots: runlevel === '6' })
      : runNow(context, ['init', runlevel]),
});
