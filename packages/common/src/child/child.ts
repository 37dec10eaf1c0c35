import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { finished } from 'node:stream/promises';
import { BrineError, messageOf } from '../errors/error.ts';
import { askedOf, type Log } from '../log/log.ts';
import { OWN_NODE } from '../process/run.ts';
import { conform, decode, encode } from '../protocol/codec.ts';
import { checkAnswer, type Answer, type Ask, type Service } from '../protocol/service.ts';
import { fromChild } from './messages.ts';

/**
 * The build that this process runs: where it was installed, and its open files, which a child gets as
 * descriptors from 5 on. scripts/launcher.cjs sets it.
 */
declare const brineBuild: { readonly folder: string; readonly descriptors: readonly number[] };

const KEPT_STDERR = 8192;
/** How long a child has to exit when it is told to, and its pipes to close when it has. */
const EXIT_MS = 2000;

/**
 * Has a shell kill `child` if this process ends first. RHEL 8's `setpriv` cannot ask the kernel to.
 * The shell is this process's own child, since in a container nobody may reap an orphan.
 */
function killOnOwnExit(child: ChildProcess): void {
  const args = ['-c', 'read _ || kill -KILL "$0"', String(child.pid)];
  const watchdog = spawn('/bin/sh', args, { stdio: ['pipe', 'ignore', 'ignore'], detached: true });
  watchdog.on('error', () => {}).stdin?.on('error', () => {});
  child.on('exit', () => watchdog.stdin?.end('\n'));
}

/** Where a child finds the `descriptor` of its setup. */
export const GIVEN_DESCRIPTOR = 4;

export interface ChildSetup<S extends Service> {
  /** Its name in scripts/programs.mjs. */
  readonly program: string;
  /** What it may be asked. Each request and answer is a `record` with no field named `type`. */
  readonly service: S;
  readonly log: Log;
  /** Without this, it is killed when this process ends, even in a loop that never yields. */
  readonly outlivesParent?: boolean;
  /** Whether it leads a session of its own, which Ctrl-C does not reach. */
  readonly detached?: boolean;
  /** Added to this process's environment. */
  readonly env?: NodeJS.ProcessEnv;
  readonly heapMb?: number;
  readonly descriptor?: number;
}

export interface RequestHooks {
  onProgress?(text: string): void;
  /** Answers the child's `callParent`. */
  onCall?(call: Uint8Array): Promise<Uint8Array>;
}

interface Request extends RequestHooks {
  resolve(answer: unknown): void;
  reject(error: unknown): void;
}

/** A child has ended, and its parent did not end it. */
export class ChildDied extends BrineError {
  constructor(
    how: string,
    readonly signal?: NodeJS.Signals | null,
    /** The end of what it wrote during its last request. Empty if it was to outlive its parent. */
    readonly stderr = '',
  ) {
    super(`its process ${how}`);
  }
}

/** A process that runs a program of this very build, and answers one request at a time. */
export class Child<S extends Service> {
  /** Resolves, with the reason, when the process has gone. */
  readonly ended: Promise<Error>;
  readonly #process: ChildProcess;
  #request: Request | undefined;
  #stderr = '';
  /** Why it has ended, or is being ended. */
  #reason: Error | undefined;

  constructor(private readonly setup: ChildSetup<S>) {
    const { program, outlivesParent, detached, env, heapMb, descriptor = 'ignore' } = setup;
    const { folder, descriptors } = brineBuild;
    // Without the flag, Node would follow the link to the path where the launcher once was.
    const args = [
      '--preserve-symlinks-main',
      '/proc/self/fd/5',
      program,
      folder,
      askedOf(setup.log),
    ];
    if (heapMb) args.unshift(`--max-old-space-size=${heapMb}`);
    // One that outlives this process must not write to a pipe to it, nor keep its folder in use.
    const [stderr, cwd] = outlivesParent ? (['ignore', '/'] as const) : (['pipe'] as const);
    this.#process = spawn(OWN_NODE, args, {
      argv0: process.argv0,
      stdio: ['ignore', 'ignore', stderr, 'ipc', descriptor, ...descriptors],
      serialization: 'advanced',
      env: { ...process.env, ...env },
      cwd,
      detached,
    });
    this.#process.stderr?.on('data', (chunk: Buffer) => {
      this.#stderr = (this.#stderr + chunk.toString()).slice(-KEPT_STDERR);
    });
    this.#process.on('message', (message) => {
      // A library that a tree's module uses may send its own, as with `process.send('ready')`.
      if (!(message instanceof Uint8Array)) return;
      // If it lived on, its answer to this request would be taken for that to the next.
      this.#receive(message).catch((error: Error) => this.kill(error));
    });
    if (!outlivesParent && this.pid) killOnOwnExit(this.#process);
    this.ended = this.#death().then((death) => this.#onExit(death));
  }

  /** Undefined if no process could be started. */
  get pid(): number | undefined {
    return this.#process.pid;
  }

  get isUsable(): boolean {
    return this.#process.connected && !this.#reason;
  }

  /** Rejects with the child's error, with `ChildDied`, or with the reason given to `stop` or `kill`. */
  async ask<Name extends keyof S>(
    name: Name,
    body: Ask<S, Name>,
    hooks: RequestHooks = {},
  ): Promise<Answer<S, Name>> {
    if (this.#reason) throw this.#reason;
    this.#stderr = '';
    const answer = await new Promise((resolve, reject) => {
      this.#request = { ...hooks, resolve, reject };
      this.#send({ type: name, ...(body as object) });
    }).finally(() => (this.#request = undefined));
    return checkAnswer(this.setup.service, name, answer);
  }

  /** Closes its channel, which tells it to exit. One that may not outlive this process has 2 s for that. */
  async stop(reason: Error = new BrineError('its process was stopped')): Promise<void> {
    this.#reason ??= reason;
    if (this.#process.connected) this.#process.disconnect();
    if (this.setup.outlivesParent) return;
    const timer = setTimeout(() => this.kill(reason), EXIT_MS);
    await this.ended;
    clearTimeout(timer);
  }

  kill(reason: Error = new BrineError('its process was killed')): void {
    this.#reason ??= reason;
    this.#process.kill('SIGKILL');
  }

  #send(message: object): void {
    // If it has died, its exit says why.
    if (this.#process.connected) this.#process.send(encode(message), () => {});
  }

  async #receive(encoded: Uint8Array): Promise<void> {
    const whole = decode(encoded);
    const message = conform(fromChild, whole);
    const request = this.#request;
    switch (message.type) {
      case 'log':
        return this.setup.log[message.level]?.(message.text);
      case 'progress':
        return request?.onProgress?.(message.text);
      case 'return':
        return request?.resolve(whole);
      case 'fault':
        return request?.reject(new BrineError(message.text));
      case 'call': {
        const answer = await request?.onCall?.(message.call).catch(messageOf);
        this.#send({ type: 'reply', id: message.id, answer: answer ?? 'the request has ended' });
      }
    }
  }

  async #death(): Promise<ChildDied> {
    const child = this.#process;
    await new Promise((resolve, reject) => child.on('exit', resolve).on('error', reject)).catch(
      (error) => (this.#reason ??= new ChildDied(`could not be started: ${messageOf(error)}`)),
    );
    // Its last messages may be unread, and a program that it left behind may hold its stderr open.
    const signal = AbortSignal.timeout(EXIT_MS);
    await Promise.allSettled([
      child.connected && once(child, 'disconnect', { signal }),
      child.stderr && finished(child.stderr, { signal }),
    ]);
    child.stderr?.destroy();
    const { exitCode, signalCode } = child;
    const how = signalCode ? `got ${signalCode}` : `exited with status ${exitCode}`;
    return new ChildDied(how, signalCode, this.#stderr);
  }

  #onExit(death: ChildDied): Error {
    // SIGINT is Ctrl-C, which stops this process too.
    if (!this.#request && !this.#reason && death.signal !== 'SIGINT')
      this.setup.log.error(`an idle ${this.setup.program}: ${death.message}`);
    this.#reason ??= death;
    this.#request?.reject(this.#reason);
    return this.#reason;
  }
}
