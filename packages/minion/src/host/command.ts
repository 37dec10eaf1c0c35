import { basename, isAbsolute, resolve } from 'node:path';
import { split } from 'shlex';
import { BrineError, failingAs } from '@brine/common/errors/error.ts';
import { masked } from '@brine/common/log/secrets.ts';
import { MissingProgram, runProcess, startDetached } from '@brine/common/process/run.ts';
import { findProgram, which } from '@brine/common/process/which.ts';
import { lenientDecoder } from '@brine/common/python/encodings.ts';
import { str } from '@brine/common/values/repr.ts';
import { dict, type Dict } from '@brine/common/values/value.ts';
import { currentUser } from './accounts/lookup.ts';
import {
  asIdentity,
  findIdentity,
  loginEnvironment,
  type Environment,
  type Identity,
  type Launch,
} from './accounts/run-as.ts';
import { withCommandLog } from './command-log.ts';
import type { CommandOptions } from './command-options.ts';
import { isFolder } from './files/status.ts';
import type { Host } from './host.ts';
import { checkWroteNothing, readOnlyPrefix } from './read-only.ts';

/** A command line, or a program and its arguments. */
export type Command = string | readonly string[];

export interface CommandResult {
  readonly pid: number;
  /** It is 0 if a `success_` option matches, and for a background command. */
  readonly retcode: number;
  readonly stdout: string;
  readonly stderr: string;
  readonly ending: 'exited' | 'timed-out' | 'background';
}

/** `LC_ALL` and `LANG` are left alone. */
const C_LOCALE = Object.fromEntries(
  'CTYPE NUMERIC TIME COLLATE MONETARY MESSAGES PAPER NAME ADDRESS TELEPHONE MEASUREMENT IDENTIFICATION'
    .split(' ')
    .map((category) => `LC_${category}`)
    .concat('LANGUAGE')
    .map((name) => [name, 'C']),
);

/** The longest wait that a timer can hold. */
const MAX_TIMER_MS = 2 ** 31 - 1;

export function splitWords(line: string): string[] {
  try {
    return split(line);
  } catch {
    throw new BrineError('the command has an unclosed quotation, or ends in a backslash');
  }
}

function workingFolder(cwd: string | undefined, home = '/'): string {
  if (!cwd) return isFolder(home) ? home : '/';
  if (isAbsolute(cwd) && isFolder(cwd)) return cwd;
  throw new BrineError(`Specified cwd '${cwd}' either not absolute or does not exist`);
}

async function environmentFor(
  host: Host,
  options: CommandOptions,
  shell: string,
  identity: Identity | undefined,
  home: string | undefined,
): Promise<Environment> {
  // With NOTIFY_SOCKET, a command could send systemd notifications as the minion.
  const { NOTIFY_SOCKET: _, BRINE_NOFILE: __, ...inherited } = host.environment;
  const user = options.runas ? identity?.user : undefined;
  const env: Environment = {
    // systemd gives a service no HOME.
    ...(options.clean_env ? {} : { ...inherited, HOME: inherited.HOME ?? home }),
    ...(options.reset_system_locale === false ? {} : C_LOCALE),
    ...(user && (await loginEnvironment(user, shell, host.signal))),
    ...(user && { USER: user.name, HOME: user.home }),
    ...options.env,
  };
  if (!options.prepend_path) return env;
  return { ...env, PATH: `${options.prepend_path}:${env.PATH ?? '/usr/bin:/bin'}` };
}

function decoderFor(encoding = 'utf-8'): (bytes: Uint8Array) => string {
  return failingAs('output_encoding', () => lenientDecoder(encoding));
}

function countsAsSuccess(options: CommandOptions, code: number, out: string, err: string): boolean {
  return Boolean(
    options.success_retcodes?.includes(code) ||
    options.success_stdout?.some((text) => out.includes(text)) ||
    options.success_stderr?.some((text) => err.includes(text)),
  );
}

async function runToEnd(
  host: Host,
  command: Command,
  { argv, env }: Launch,
  options: CommandOptions,
): Promise<CommandResult> {
  const { cwd, timeout } = options;
  const decoded = decoderFor(options.output_encoding);
  const limit = timeout
    ? AbortSignal.timeout(Math.min(Math.ceil(timeout * 1000), MAX_TIMER_MS))
    : undefined;
  const signals = [limit, host.signal].filter((signal) => signal !== undefined);
  const { pid, code, aborted, ...output } = await runProcess(argv, {
    cwd,
    env,
    stdin: options.stdin_raw_newlines ? options.stdin : options.stdin?.replaceAll('\\n', '\n'),
    signal: signals.length > 1 ? AbortSignal.any(signals) : signals[0],
    pipes: options.redirect_stderr ? 'merged' : 'apart',
  });
  if (aborted) {
    if (!limit?.aborted) throw new BrineError('the command was killed, as its job was stopped');
    const shown = typeof command === 'string' ? command : str([...command]);
    const stdout = `${shown} : Timed out after ${timeout} seconds`;
    return { pid, retcode: 1, stdout, stderr: '', ending: 'timed-out' };
  }
  if (host.readOnly) checkWroteNothing(output.stdout, output.stderr);
  const text = (bytes: Buffer): string =>
    options.rstrip === false ? decoded(bytes) : decoded(bytes).trimEnd();
  const [stdout, stderr] = [text(output.stdout), text(output.stderr)];
  const retcode = countsAsSuccess(options, code, stdout, stderr) ? 0 : code;
  return { pid, retcode, stdout, stderr, ending: 'exited' };
}

const BOURNE_SHELLS = /^(a|ba|da|k|mk|z)?sh$/;

function launchOf(command: Command, shell: string | undefined, env: Environment): Launch {
  if (typeof command !== 'string') return { argv: command, env };
  if (!shell) return { argv: splitWords(command), env };
  if (masked(command) === command || !BOURNE_SHELLS.test(basename(shell))) {
    return { argv: [shell, '-c', command], env };
  }
  // The command holds a secret. Any user can read a process's arguments, but not its environment.
  return {
    argv: [shell, '-c', 'eval "$BRINE_COMMAND"'],
    env: { ...env, BRINE_COMMAND: `unset BRINE_COMMAND; ${command}` },
  };
}

function statusOf({ ending, retcode }: CommandResult): string {
  if (ending === 'background') return 'went to the background';
  return ending === 'timed-out' ? 'timed out' : `exited with ${retcode}`;
}

/** Checks the options and logs the user in once, for several commands that share them. */
export async function commandRunner(
  host: Host,
  options: CommandOptions = {},
): Promise<(command: Command) => Promise<CommandResult>> {
  const shell = options.shell || process.env.SHELL || '/bin/sh';
  if (!which(shell)) throw new BrineError(`The shell ${shell} is not available`);
  const identity = await findIdentity(options.runas, options.group);
  const home = (identity?.user ?? (await currentUser()))?.home ?? host.environment.HOME;
  const cwd = workingFolder(options.cwd, home);
  const env = await environmentFor(host, options, which(shell) ?? shell, identity, home);
  const path = (env.PATH ?? '/usr/bin:/bin').split(':');

  async function run(command: Command): Promise<CommandResult> {
    const own = launchOf(command, options.python_shell ? shell : undefined, env);
    const [program = ''] = own.argv;
    // Behind `setpriv` or `sh`, a missing program would pass for one that exited with 127.
    if (!findProgram(program.includes('/') ? resolve(cwd, program) : program, path)) {
      throw new MissingProgram(`Unable to run command '${program}': there is no such program`);
    }
    let launch: Launch = identity ? asIdentity(identity, own) : own;
    if (options.umask !== undefined) {
      const umasked = ['/bin/sh', '-c', 'umask "$0" && exec "$@"', options.umask];
      launch = { ...launch, argv: [...umasked, ...launch.argv] };
    }
    if (host.readOnly) {
      launch = { ...launch, argv: [...readOnlyPrefix([command].flat()), ...launch.argv] };
    }
    // Restore the limit on open files. Node raises it, which breaks programs that use `select`.
    const fileLimit = process.env.BRINE_NOFILE;
    if (fileLimit) {
      const limited = [which('prlimit') ?? 'prlimit', `--nofile=${fileLimit}:`, '--'];
      launch = { ...launch, argv: [...limited, ...launch.argv] };
    }
    if (!options.bg) return runToEnd(host, command, launch, { ...options, cwd });
    const pid = await startDetached(launch.argv, { cwd, env: launch.env });
    return { pid, retcode: 0, stdout: '', stderr: '', ending: 'background' };
  }

  const how = { isQuiet: options.output_loglevel === 'quiet', statusOf };
  return (command) => withCommandLog(host.log, command, how, () => run(command));
}

/** Runs a user's command as Salt's `cmd` does. It throws only when the command cannot start. */
export async function runCommand(
  host: Host,
  command: Command,
  options?: CommandOptions,
): Promise<CommandResult> {
  return (await commandRunner(host, options))(command);
}

/** A result as `cmd.run_all` gives it. */
export function describeResult(result: CommandResult, hideOutput = false): Dict {
  return dict({
    pid: result.pid,
    retcode: result.ending === 'background' ? null : result.retcode,
    stdout: hideOutput ? '' : result.stdout,
    stderr: hideOutput ? '' : result.stderr,
  });
}
