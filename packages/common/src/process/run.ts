import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { closeSync, readFileSync, statSync } from 'node:fs';
import { constants as system } from 'node:os';
import type { Readable } from 'node:stream';
import { BrineError, hasCode, messageOf, unlessMissing } from '../errors/error.ts';
import { noteActivity } from './activity.ts';
import { bindGroup, kill } from './groups.ts';
import { inputFile, takePipe } from './stdio.ts';

const MAX_OUTPUT_BYTES = 256 * 2 ** 20;

/** The Node that runs this process, even if an upgrade has replaced or removed its file. */
export const OWN_NODE = '/proc/self/exe';

export interface RunOptions {
  readonly cwd?: string;
  /** The whole environment; this process's when absent. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  readonly stdin?: string | Uint8Array;
  /** When it aborts, the program and its process group are killed. */
  readonly signal?: AbortSignal;
  /**
   * Give the program real pipes. Node's own are sockets, on which `> /dev/stderr` fails, so users'
   * commands need this. `merged` sends both streams down one pipe, in the order they were written.
   */
  readonly pipes?: 'apart' | 'merged';
  /** Open descriptors to pass as 3, 4 and so on. */
  readonly descriptors?: readonly number[];
}

export interface Ran {
  readonly pid: number;
  /** The exit status, or the negated number of the signal that ended it. */
  readonly code: number;
  readonly stdout: Buffer;
  readonly stderr: Buffer;
  /** Whether `signal` cut it short. */
  readonly aborted: boolean;
}

/** There is no such program. */
export class MissingProgram extends BrineError {}

async function started(child: ChildProcess, program: string): Promise<number> {
  if (child.pid !== undefined) return child.pid;
  const error = await new Promise((resolve) => child.once('error', resolve));
  if (hasCode(error, 'ENOENT')) throw new MissingProgram(`there is no program '${program}'`);
  throw new BrineError(`cannot run '${program}': ${messageOf(error)}`);
}

function checkFolder(cwd: string | undefined): void {
  if (cwd === undefined || statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) return;
  throw new BrineError(`the working directory '${cwd}' does not exist`);
}

/** Node throws at once for a NUL or an overlong argument, and quotes the value, which may be secret. */
function launch([program = '', ...args]: readonly string[], options: SpawnOptions): ChildProcess {
  checkFolder(options.cwd?.toString());
  try {
    return spawn(program, args, options);
  } catch (error) {
    const reason = hasCode(error, 'ERR_INVALID_ARG_VALUE')
      ? 'its name is empty, or an argument or variable holds a NUL'
      : messageOf(error);
    throw new BrineError(`cannot run '${program}': ${reason}`);
  }
}

const makeFifos = (paths: string[]): Promise<string> =>
  runChecked(['mkfifo', '-m', '666', ...paths], { env: { PATH: '/usr/bin:/bin' } });

type Running = [child: ChildProcess, readers: (Readable | null)[]];

async function start(argv: readonly string[], options: RunOptions): Promise<Running> {
  const { cwd, env, stdin, signal, descriptors = [] } = options;
  const pipes = options.pipes ? [await takePipe(makeFifos)] : [];
  if (options.pipes === 'apart') pipes.push(await takePipe(makeFifos));
  const file = options.pipes && stdin !== undefined ? inputFile(stdin) : undefined;
  const input = file ?? (stdin === undefined ? 'ignore' : 'pipe');
  const outputs = [pipes[0]?.writer ?? 'pipe', pipes.at(-1)?.writer ?? 'pipe'] as const;
  try {
    const stdio: SpawnOptions['stdio'] = [input, ...outputs, ...descriptors];
    const child = launch(argv, { cwd, env, stdio, detached: signal !== undefined });
    return [
      child,
      options.pipes ? pipes.map(({ reader }) => reader) : [child.stdout, child.stderr],
    ];
  } catch (error) {
    for (const { reader } of pipes) reader.destroy();
    throw error;
  } finally {
    for (const { writer } of pipes) closeSync(writer);
    if (file !== undefined) closeSync(file);
  }
}

/** A process's present name, which is no longer that of a wrapper such as `setpriv`. */
const nameOf = (pid: number): string | undefined =>
  unlessMissing(() => readFileSync(`/proc/${pid}/comm`, 'utf8').trimEnd());

/** Runs a program, with no shell, until it has exited and closed its output. */
export async function runProcess(argv: readonly string[], options: RunOptions = {}): Promise<Ran> {
  const leader: { pid?: number } = {};
  // Bound first, or a signal that came as the program started would leave it running.
  const unbind = options.signal && bindGroup(leader);
  return runUntilClosed(leader, argv, options).finally(unbind);
}

async function runUntilClosed(
  leader: { pid?: number },
  argv: readonly string[],
  options: RunOptions,
): Promise<Ran> {
  const [program = ''] = argv;
  const { stdin, signal } = options;
  const [child, readers] = await start(argv, options);
  leader.pid = child.pid;
  const reading = readers.map((reader) => readAll(reader, stop));
  const pid = await started(child, program);
  const exited = new Promise<number>((resolve) => {
    child.once('exit', (code, name) => resolve(name ? -system.signals[name] : (code ?? 0)));
  });
  // A program need not read all of its input.
  child.stdin?.on('error', () => {}).end(stdin);

  const forget = noteActivity(() => [`waiting for ${nameOf(pid) ?? program} (pid ${pid})`]);
  void exited.then(forget);

  let stopped = false;
  function stop(): void {
    stopped = true;
    kill(signal ? -pid : pid);
    for (const reader of readers) reader?.destroy();
  }
  if (signal?.aborted) stop();
  signal?.addEventListener('abort', stop);
  const [code, stdout = Buffer.alloc(0), stderr = Buffer.alloc(0)] = await Promise.all([
    exited,
    ...reading,
  ]);
  signal?.removeEventListener('abort', stop);
  if (stopped && !signal?.aborted) {
    throw new BrineError(`'${program}' printed more than the limit of ${MAX_OUTPUT_BYTES} bytes`);
  }
  return { pid, code, stdout, stderr, aborted: stopped };
}

function readAll(stream: Readable | null, overflow: () => void): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  return new Promise((resolve, reject) => {
    if (!stream) return resolve(Buffer.alloc(0));
    stream.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size > MAX_OUTPUT_BYTES) overflow();
      else chunks.push(chunk);
    });
    stream.once('error', reject).once('close', () => resolve(Buffer.concat(chunks)));
  });
}

/** What a program prints. A non-zero exit is an error that quotes what it said on stderr. */
export async function runChecked(argv: readonly string[], options?: RunOptions): Promise<string> {
  const { code, stdout, stderr, aborted } = await runProcess(argv, options);
  if (aborted) throw new BrineError(`${argv[0]} was stopped at its time limit`);
  if (code === 0) return stdout.toString();
  throw new BrineError(`${argv[0]} failed with status ${code}: ${stderr.toString().trim()}`);
}

/** Starts a program that may outlive this process, with its output discarded. Gives its pid. */
export function startDetached(
  argv: readonly string[],
  { cwd, env }: Pick<RunOptions, 'cwd' | 'env'> = {},
): Promise<number> {
  const child = launch(argv, { cwd, env, stdio: 'ignore', detached: true });
  child.unref();
  return started(child, argv[0] ?? '');
}
