import { constants } from 'node:os';
import { setTimeout as wait } from 'node:timers/promises';
import * as z from 'zod';
import { BrineError, hasCode, messageOf } from '@brine/common/errors/error.ts';
import { compilePattern } from '@brine/common/regex/pattern.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { numeric, scalarText, whole } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { defineFunction, Outcome } from '../../define/define-function.ts';
import { commaList, off } from '../../host/parameters.ts';
import {
  allProcesses,
  processIds,
  readProcess,
  STATUSES,
  userOf,
  type Process,
} from '../../host/processes.ts';
import { ATTRIBUTES, type Attribute } from './attributes.ts';

const SIGNALS: Readonly<Record<string, number>> = { ...constants.signals };
const ATTRIBUTE_NAMES = Object.keys(ATTRIBUTES) as Attribute[];

// To kill(2), 0 and negative numbers mean whole groups of processes.
const pid = whole.pipe(z.int32().positive('expected a pid above 0')).describe("The process's id.");

const signal = takes(
  'a number or a name',
  z.preprocess(
    (given) =>
      typeof given === 'string'
        ? (SIGNALS[given.toUpperCase().replace(/^(SIG)?/, 'SIG')] ?? given)
        : given,
    whole.pipe(z.int().min(0).max(64)),
  ),
)
  .default(15)
  .describe('The signal, such as `9` or `HUP`.');

const user = scalarText.optional().describe("Only this user's processes.");
const full = off.describe('Searches the whole command line, and not just the name.');

/** Never this process, whose command line may hold the pattern. */
async function search(
  matches: (text: string) => boolean,
  where: { user: string | undefined; full: boolean },
): Promise<number[]> {
  const found: number[] = [];
  for (const one of allProcesses()) {
    if (one.pid === process.pid || !matches(where.full ? one.cmdline.join(' ') : one.name))
      continue;
    if (where.user === undefined || where.user === (await userOf(one.pid))) found.push(one.pid);
  }
  return found;
}

/** False if there is no such process. */
function send(target: number, number: number): boolean {
  try {
    return process.kill(target, number);
  } catch (error) {
    if (hasCode(error, 'ESRCH')) return false;
    throw new BrineError(`cannot signal process ${target}: ${messageOf(error)}`);
  }
}

export const get_pid_list = defineFunction({
  summary: 'The ids of all processes.',
  args: {},
  effect: 'reads-host',
  run: processIds,
});

export const pgrep = defineFunction({
  summary: 'The ids of the processes whose name contains some text, or None if there are none.',
  args: {
    pattern: scalarText.describe('The text to search for.'),
    user,
    full,
    pattern_is_regex: off.describe('Reads `pattern` as a regular expression.'),
  },
  differences: ['The process that runs the search is left out. In Salt, `full=True` can find it.'],
  effect: 'reads-host',
  async run({ pattern, pattern_is_regex, ...where }) {
    const regex = pattern_is_regex ? compilePattern(pattern) : undefined;
    const matches = (text: string): boolean =>
      regex ? Boolean(regex.search(text)) : text.includes(pattern);
    const found = await search(matches, where);
    return found.length > 0 ? found : null;
  },
});

export const pkill = defineFunction({
  summary:
    'Signal the processes whose name contains some text. It returns their ids under `killed`, or None if there are none.',
  args: {
    pattern: scalarText
      .pipe(z.string().regex(/\S/, 'expected some text, as an empty pattern matches every process'))
      .describe('The text to search for. It is not a regular expression.'),
    user,
    signal,
    full,
  },
  differences: [
    'An empty pattern is refused, and the process that runs the job is spared. Salt signals every process for the first, and can kill its own job.',
  ],
  effect: 'changes-host',
  async run({ pattern, signal: number, ...where }) {
    const found = await search((text) => text.includes(pattern), where);
    const killed = found.filter((target) => send(target, number));
    return killed.length > 0 ? dict({ killed }) : null;
  },
});

export const kill_pid = defineFunction({
  summary: 'Signal one process. It returns False, and fails, if there is no such process.',
  args: { pid, signal },
  effect: 'changes-host',
  run: (args) => send(args.pid, args.signal) || new Outcome(false, 1),
});

export const proc_info = defineFunction({
  summary: 'What the kernel knows of one process.',
  args: {
    pid,
    attrs: commaList(z.enum(ATTRIBUTE_NAMES))
      .optional()
      .describe('The attributes to give. The default is all but `environ`.'),
  },
  differences: [
    '`environ` often holds secrets, so it is given only if `attrs` names it.',
    'Attributes with several parts, such as `memory_info`, are mappings. In Salt they reach the master as lists with no names.',
    "Of psutil's attributes, Brine lacks `connections`, `cpu_affinity`, `cpu_percent`, `ionice`, `memory_full_info`, `memory_maps`, `open_files`, `terminal` and `threads`.",
  ],
  effect: 'reads-host',
  async run({ pid: target, attrs = [] }) {
    const found = readProcess(target);
    if (!found) throw new BrineError(`there is no process ${target}`);
    const names = attrs.length > 0 ? attrs : ATTRIBUTE_NAMES.filter((name) => name !== 'environ');
    const info = new Dict();
    for (const name of names) info.set(name, await ATTRIBUTES[name](found));
    return info;
  },
});

export const status = defineFunction({
  summary: 'The id and name of each process that is in some state.',
  args: { status: z.enum(Object.values(STATUSES)).describe('The state to look for.') },
  effect: 'reads-host',
  run: (args) =>
    allProcesses()
      .filter((one) => one.status === args.status)
      .map((one) => dict({ pid: one.pid, name: one.name })),
});

const busyTicks = ({ ticks }: Process): number => ticks.user + ticks.system;
const identityOf = (one: Process): string => `${one.pid}:${one.started}`;

export const top = defineFunction({
  summary: 'The processes that use the most processor time over a few seconds, the busiest first.',
  args: {
    num_processes: whole.pipe(z.int().positive()).default(5).describe('How many to give.'),
    interval: numeric.pipe(z.number().min(0)).default(3).describe('How many seconds to measure.'),
  },
  effect: 'reads-host',
  async run({ num_processes, interval }, context) {
    const before = new Map(allProcesses().map((one) => [identityOf(one), busyTicks(one)]));
    await wait(interval * 1000, undefined, { signal: context.signal });
    const busiest = allProcesses()
      .map((one) => ({ one, used: busyTicks(one) - (before.get(identityOf(one)) ?? 0) }))
      .sort((a, b) => b.used - a.used)
      .slice(0, num_processes);
    return Promise.all(
      busiest.map(async ({ one }) =>
        dict({
          cmd: one.cmdline.length > 0 ? one.cmdline : one.name,
          user: await ATTRIBUTES.username(one),
          status: one.status,
          pid: one.pid,
          create_time: ATTRIBUTES.create_time(one),
          cpu: ATTRIBUTES.cpu_times(one),
          mem: ATTRIBUTES.memory_info(one),
        }),
      ),
    );
  },
});
