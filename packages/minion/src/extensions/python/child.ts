import { spawn, type ChildProcess } from 'node:child_process';
import { closeSync } from 'node:fs';
import { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import * as z from 'zod';
import { BrineError, hasCode, messageOf } from '@brine/common/errors/error.ts';
import { bindGroup, kill } from '@brine/common/process/groups.ts';
import { inputFile } from '@brine/common/process/stdio.ts';
import { anyValue, list } from '@brine/common/values/schemas.ts';
import type { Value } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import type { Callbacks, PythonProcess } from '../../define/extensions.ts';
import { faultFrom, faultToSend } from './fault.ts';
import { decodeLine, encodeLine } from './wire.ts';

/** The folder runtime/ as one script. The build sets it. */
declare const PYTHON_RUNTIME: string;

interface Pending {
  readonly callbacks: Callbacks;
  resolve(value: Value): void;
  reject(error: unknown): void;
}

const message = z.union([
  z.tuple([z.enum(['value', 'fault']), z.int(), anyValue]),
  z.tuple([z.literal('ask'), z.int(), z.int(), z.string(), list]),
  z.tuple([z.literal('log'), z.enum(['debug', 'info', 'warn', 'error']), z.string()]),
]);

const KEPT_OUTPUT_LENGTH = 1000;

type Owner = Pick<Context, 'log' | 'signal' | 'environment'>;

/** One `python3`. Messages go over descriptor 3, so that modules may print what they like. */
class Interpreter {
  ended = false;
  readonly #process: ChildProcess;
  readonly #channel: Socket | undefined;
  readonly #pending = new Map<number, Pending>();
  #requests = 0;
  #output = '';
  #unbind: (() => void) | undefined;

  constructor(private readonly owner: Owner) {
    const script = inputFile(PYTHON_RUNTIME);
    // In a session of its own, so that what it starts can be killed with it.
    this.#process = spawn('python3', ['-B', '-u', '/proc/self/fd/4'], {
      // With a fixed seed, text that is made from a set is the same on every run.
      env: { PYTHONHASHSEED: '0', ...owner.environment },
      stdio: ['ignore', 'pipe', 'pipe', 'pipe', script],
      detached: true,
    });
    closeSync(script);
    this.#process.on('error', (error) =>
      this.end(hasCode(error, 'ENOENT') ? 'python3 is not installed' : messageOf(error)),
    );
    this.#process.on('exit', (code, signal) => {
      // Its last output may still be in the pipes.
      setImmediate(() =>
        this.end(`python3 ended with ${signal ?? `status ${code}`} ${this.#output}`),
      );
    });
    const [, stdout, stderr, channel] = this.#process.stdio;
    for (const stream of [stdout, stderr]) {
      stream?.setEncoding('utf8').on('data', (text: string) => {
        this.#output = (this.#output + text).slice(-KEPT_OUTPUT_LENGTH);
        owner.log.debug(`python3: ${text.trimEnd()}`);
      });
    }
    if (!(channel instanceof Socket)) return;
    this.#channel = channel;
    // A broken channel means that it has exited, which is reported above.
    createInterface(channel)
      .on('line', (line) => void this.#receive(line).catch((error) => this.end(messageOf(error))))
      .on('error', () => {});
    channel.on('error', () => {});
  }

  #bindWhileBusy(): void {
    const { pid } = this.#process;
    if (this.#pending.size > 0 && pid !== undefined) {
      this.#unbind ??= bindGroup({ pid });
    } else {
      this.#unbind?.();
      this.#unbind = undefined;
    }
  }

  #send(...parts: Value[]): void {
    if (!this.ended) this.#channel?.write(`${encodeLine(parts)}\n`);
  }

  async #receive(line: string): Promise<void> {
    const received = message.parse(decodeLine(line));
    if (received[0] === 'log') return this.owner.log[received[1]](received[2]);
    if (received[0] === 'ask')
      return this.#answer(received[1], received[2], received[3], received[4]);
    const [status, id, value] = received;
    const outcome = status === 'value' ? undefined : faultFrom(value);
    const pending = this.#pending.get(id);
    this.#pending.delete(id);
    this.#bindWhileBusy();
    return outcome ? pending?.reject(outcome) : pending?.resolve(value);
  }

  async #answer(id: number, request: number, operation: string, args: Value[]): Promise<void> {
    try {
      const pending = this.#pending.get(request);
      if (!pending) throw new BrineError('the call that started this thread has ended');
      this.#send('value', id, await pending.callbacks(operation, args));
    } catch (error) {
      this.#send('fault', id, faultToSend(error));
    }
  }

  request(operation: string, args: Value[], callbacks: Callbacks): Promise<Value> {
    return new Promise((resolve, reject) => {
      const id = (this.#requests += 1);
      this.#send('ask', id, operation, args);
      this.#pending.set(id, { callbacks, resolve, reject });
      this.#bindWhileBusy();
    });
  }

  /** An idle one exits as its channel closes. A busy one is killed, with all that it started. */
  end(reason: string): void {
    if (this.ended) return;
    this.ended = true;
    if (this.#pending.size > 0 && this.#process.pid !== undefined) kill(-this.#process.pid);
    for (const pending of this.#pending.values()) pending.reject(new BrineError(reason.trim()));
    this.#pending.clear();
    this.#bindWhileBusy();
    for (const stream of this.#process.stdio) stream?.destroy();
    this.#process.unref();
  }
}

/** Python for one job. It starts at the first request, and again if a module has crashed it. */
export class Python implements PythonProcess {
  #child: Interpreter | undefined;
  /** Python loads a module again when this has changed. */
  #generation = 0;
  /** The text of each mapping that the child holds a copy of. */
  readonly #sent = new Map<string, string>();

  constructor(private readonly owner: Owner) {
    owner.signal?.addEventListener('abort', () => this.close());
  }

  async request(operation: string, args: Value[], callbacks: Callbacks): Promise<Value> {
    if (this.owner.signal?.aborted) throw new BrineError('Python was stopped with its job');
    if (!this.#child || this.#child.ended) {
      this.#sent.clear();
      this.#child = new Interpreter(this.owner);
    }
    return this.#child.request(operation, [this.#generation, ...args], callbacks);
  }

  ifChanged(name: string, value: Value): Value {
    const text = encodeLine(value);
    if (this.#sent.get(name) === text) return null;
    this.#sent.set(name, text);
    return value;
  }

  forgetModules(): void {
    this.#generation += 1;
  }

  close(): void {
    this.#child?.end('Python was stopped with its job');
  }
}
