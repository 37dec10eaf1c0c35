import { BrineError } from '@brine/common/errors/error.ts';
import { runProcess } from '@brine/common/process/run.ts';
import { searchPath } from '@brine/common/process/which.ts';
import type { Environment } from './accounts/run-as.ts';
import type { Host } from './host.ts';

export interface ProgramOptions {
  readonly stdin?: string;
  readonly env?: Environment | undefined;
  /** False keeps the white space at the end of what it prints. */
  readonly rstrip?: boolean;
}

export interface Output {
  readonly code: number;
  readonly stdout: string;
  readonly stderr: string;
}

type Caller = Pick<Host, 'environment' | 'signal'> & Partial<Pick<Host, 'log'>>;

/** Variables that put the system's folders on `PATH`, and make output English. */
export const systemVariables = ({ environment }: Caller): Record<string, string> => ({
  PATH: searchPath(environment.PATH).join(':'),
  LC_ALL: 'C.UTF-8',
  LANGUAGE: 'C',
});

export function programEnvironment(host: Caller, more?: Environment): Environment {
  // With NOTIFY_SOCKET, a program could send systemd notifications as the minion.
  const { NOTIFY_SOCKET: _, ...inherited } = host.environment;
  return { ...inherited, ...systemVariables(host), ...more };
}

/** Runs one of the system's programs, whatever its exit status. A user's command is for `runCommand`. */
export async function tryProgram(
  host: Caller,
  argv: readonly string[],
  { stdin, env, rstrip = true }: ProgramOptions = {},
): Promise<Output> {
  const options = { cwd: '/', env: programEnvironment(host, env), stdin, signal: host.signal };
  host.log?.trace?.(`Running the system's ${argv[0]}`);
  const { code, stdout, stderr, aborted } = await runProcess(argv, options);
  if (aborted) throw new BrineError('the command was killed, as its job was stopped');
  const text = (bytes: Buffer): string => (rstrip ? bytes.toString().trimEnd() : bytes.toString());
  return { code, stdout: text(stdout), stderr: text(stderr) };
}

/** Throws the program's output as an error, unless its status is 0 or `allowed`. */
export function checked(
  [program]: readonly string[],
  output: Output,
  allowed: readonly number[] = [],
): Output {
  if (output.code === 0 || allowed.includes(output.code)) return output;
  const said = output.stderr.trim() || output.stdout.trim();
  throw new BrineError(said || `${program} failed with status ${output.code}`);
}

/** What a program prints, if it succeeds. */
export async function runProgram(
  host: Caller,
  argv: readonly string[],
  options?: ProgramOptions,
): Promise<string> {
  return checked(argv, await tryProgram(host, argv, options)).stdout;
}

/** The words of each line that has any. */
export function rowsOf(text = ''): string[][] {
  return Array.from(text.matchAll(/\S.*/g), ([line]) => line.trimEnd().split(/\s+/));
}
