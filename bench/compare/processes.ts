// Every process of a comparison starts here, so that none outlives it.
import { spawn, type ChildProcess, type StdioOptions } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { constants } from 'node:os';
import { text } from 'node:stream/consumers';
import { BrineError } from '@brine/common/errors/error.ts';
import { signalTree } from '@brine/common/process/process-tree.ts';

const GIVE_UP_MS = 300_000;
/** Node 20 would read every certificate in that file at each start. */
const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined };
const running = new Set<ChildProcess>();

function launch([command = '', ...args]: readonly string[], stdio: StdioOptions): ChildProcess {
  const child = spawn(command, args, { env, stdio, detached: true });
  running.add(child);
  return child.on('close', () => running.delete(child));
}

function kill({ pid }: ChildProcess): void {
  if (pid !== undefined) signalTree(pid, constants.signals.SIGKILL);
}

export const killAll = (): void => running.forEach(kill);

export interface Ran {
  readonly seconds: number;
  readonly stdout: string;
  /** All that it printed, if it did not exit with 0. */
  readonly failure?: string;
}

/** Runs a program, and times it by the clock from before its start to its end. */
export async function timed(argv: readonly string[]): Promise<Ran> {
  const started = performance.now();
  const child = launch(argv, ['ignore', 'pipe', 'pipe']);
  const limit = setTimeout(() => kill(child), GIVE_UP_MS).unref();
  const [stdout, stderr, [code, signal]] = await Promise.all([
    text(child.stdout!),
    text(child.stderr!),
    once(child, 'close'),
  ]);
  const seconds = (performance.now() - started) / 1000;
  clearTimeout(limit);
  const failure = `${argv.join(' ')} ended with ${code ?? signal}:\n${stdout}${stderr}`;
  return { seconds, stdout, failure: code === 0 ? undefined : failure };
}

export class Daemon {
  readonly #child: ChildProcess;

  constructor(
    private readonly argv: readonly string[],
    private readonly logFile: string,
  ) {
    const log = openSync(logFile, 'w');
    this.#child = launch(argv, ['ignore', log, log]);
    closeSync(log);
  }

  /** Fails with its log, if it has ended. */
  livePid(): number {
    if (running.has(this.#child) && this.#child.pid) return this.#child.pid;
    throw new BrineError(`${this.argv.join(' ')} ended:\n${readFileSync(this.logFile, 'utf8')}`);
  }
}
