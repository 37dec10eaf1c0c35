import { statfsSync } from 'node:fs';
import { availableParallelism, uptime as secondsUp } from 'node:os';
import { hasCode } from '@brine/common/errors/error.ts';
import { which } from '@brine/common/process/which.ts';
import { compilePattern } from '@brine/common/regex/pattern.ts';
import { restArguments } from '@brine/common/registry/bind-arguments.ts';
import { strftime } from '@brine/common/template/salt/date-filters.ts';
import { matchesGlob } from '@brine/common/text/glob.ts';
import { str } from '@brine/common/values/repr.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict, integer } from '@brine/common/values/value.ts';
import { invoke } from '../../define/call.ts';
import type { Context } from '../../define/context.ts';
import { defineFunction } from '../../define/define-function.ts';
import { activeMounts } from '../../host/mounts/active.ts';
import { rowsOf, runProgram } from '../../host/program.ts';
import { readSystemFile } from '../../host/system-file.ts';

export const time = defineFunction({
  summary: "The host's local time, as text.",
  args: {
    format: scalarText
      .default('%A, %d. %B %Y %I:%M%p')
      .describe('A `strftime` format, such as `%Y-%m-%d %H:%M`.'),
  },
  effect: 'reads-host',
  run: ({ format }) => strftime(Date.now() / 1000, format),
});

export const uptime = defineFunction({
  summary: 'How long the host has been up, when it booted, and how many logins it has.',
  args: {},
  differences: ['With nobody logged in, `users` is 0. Salt gives 1.'],
  effect: 'reads-host',
  async run(_, context) {
    const seconds = Math.floor(secondsUp());
    const boot = new Date(Date.now() - seconds * 1000);
    return dict({
      seconds,
      since_iso: boot.toISOString().replace('Z', '000'),
      since_t: Math.floor(boot.getTime() / 1000),
      days: Math.floor(seconds / 86_400),
      time: `${Math.floor(seconds / 3600) % 24}:${Math.floor(seconds / 60) % 60}`,
      users: which('who') && rowsOf(await runProgram(context, ['who', '-s'])).length,
    });
  },
});

export const version = defineFunction({
  summary: "The kernel's description of its version.",
  args: {},
  effect: 'reads-host',
  run: () => readSystemFile('/proc/version') ?? '',
});

export const nproc = defineFunction({
  summary: 'The number of processors that the minion may use.',
  args: {},
  effect: 'reads-host',
  grain: 'num_cpus',
  run: () => availableParallelism(),
});

/** Undefined if there is no such path. */
function spaceAt(path: string): Dict | undefined {
  try {
    const { bavail, blocks, bsize } = statfsSync(path, { bigint: true });
    return dict({ available: integer(bavail * bsize), total: integer(blocks * bsize) });
  } catch (error) {
    return hasCode(error, 'ENOENT', 'ENOTDIR') ? undefined : dict({ available: null, total: null });
  }
}

export const diskusage = defineFunction({
  summary: 'The available and total bytes of file systems, by path.',
  args: {
    args: restArguments.describe(
      'Absolute paths, and types of file system such as `ext4` or `ext*`. With none, every mount is given.',
    ),
  },
  effect: 'reads-host',
  run({ args }) {
    const given = args.length > 0 ? args.map(str) : ['*'];
    const points = activeMounts()
      .filter(({ fstype }) => given.some((pattern) => matchesGlob(pattern, fstype)))
      .map(({ point }) => point);
    const paths = [...given.filter((word) => word.startsWith('/')), ...points];
    return dict(Object.fromEntries(paths.map((path) => [path, spaceAt(path)])));
  },
});

type Process = Record<'pid' | 'user' | 'cmd', string>;

/** Every process except the `ps` that lists them. */
async function processes(context: Context): Promise<Process[]> {
  const argv = ['ps', '-eww', '-o', 'pid=,user:64=,args='];
  return rowsOf(await runProgram(context, argv))
    .map(([pid = '', user = '', ...words]) => ({ pid, user, cmd: words.join(' ') }))
    .filter(({ cmd }) => cmd !== argv.join(' '));
}

export const procs = defineFunction({
  summary: 'The user and command line of each process, by its id.',
  args: {},
  effect: 'reads-host',
  run: async (_, context) =>
    new Dict((await processes(context)).map(({ pid, ...rest }) => [pid, dict(rest)])),
});

export const pid = defineFunction({
  summary: 'The ids of the processes that match a pattern, as text with one on each line.',
  args: {
    sig: scalarText.describe(
      "A regular expression, which is searched for in each process's command line and in its user's name.",
    ),
  },
  differences: [
    'It searches only the user and the command line. Salt searches whole lines of `ps`.',
  ],
  effect: 'reads-host',
  async run({ sig }, context) {
    const pattern = compilePattern(sig);
    return (await processes(context))
      .filter((one) => one.pid !== String(process.pid))
      .filter(({ user, cmd }) => pattern.search(cmd) ?? pattern.search(user))
      .map((one) => one.pid)
      .join('\n');
  },
});

export const w = defineFunction({
  summary: 'Who is logged in, and what they are running.',
  args: {},
  effect: 'reads-host',
  async run(_, context) {
    // Whether `w` has a FROM column depends on how it was built.
    const [, heads = [], ...rows] = rowsOf(await runProgram(context, ['w']));
    return rows.map((row) => {
      const [user, tty, login, idle, jcpu, pcpu, ...what] = row.filter(
        (_, at) => heads[at] !== 'FROM',
      );
      return dict({ idle, jcpu, login, pcpu, tty, user, what: what.join(' ') });
    });
  },
});

const PARTS =
  'cpuinfo cpustats diskstats diskusage loadavg meminfo netdev netstats uptime vmstats w';

export const all_status = defineFunction({
  summary:
    'The results of `cpuinfo`, `cpustats`, `diskstats`, `diskusage`, `loadavg`, `meminfo`, `netdev`, `netstats`, `uptime`, `vmstats` and `w`, in one mapping.',
  args: {},
  effect: 'reads-host',
  async run(_, context) {
    const all = new Dict();
    for (const part of PARTS.split(' '))
      all.set(part, (await invoke(context, `status.${part}`)).value);
    return all;
  },
});
