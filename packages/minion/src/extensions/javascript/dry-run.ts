// Holds a module's own use of Node to a dry run. This guards against mistakes, not against malice.
import { AsyncLocalStorage } from 'node:async_hooks';
import childProcess from 'node:child_process';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { syncBuiltinESMExports } from 'node:module';
import { readOnlyPrefix } from '../../host/read-only.ts';
import { WouldAct } from '../../host/would-act.ts';

type Callable = (...args: unknown[]) => unknown;

/** What the running module has been refused. It is undefined in Brine's own code. */
const refusals = new AsyncLocalStorage<WouldAct[] | undefined>();

const FILE_CHANGERS = `appendFile chmod chown copyFile cp fchmod fchown futimes lchmod lchown link
lutimes mkdir mkdtemp rename rm rmdir symlink truncate unlink utimes writeFile`.split(/\s/);

const WRITING = fs.constants.O_WRONLY | fs.constants.O_RDWR | fs.constants.O_CREAT;

const opensToWrite = (flags: unknown): boolean =>
  typeof flags === 'number'
    ? (flags & WRITING) !== 0
    : typeof flags === 'string' && /[wa+]/.test(flags);

/** Whether an argument, such as the options or a `Request`, has a method that does not just read. */
const writesOverHttp = (args: unknown[]): boolean =>
  args.some(
    (arg) =>
      arg instanceof Object &&
      /^(POST|PUT|PATCH|DELETE)$/i.test(String(Reflect.get(arg, 'method'))),
  );

function noting<T>(list: WouldAct[] | undefined, error: T): T {
  if (error instanceof WouldAct) list?.push(error);
  return error;
}

/** Puts `instead` in the place of a function, for the calls that a module makes in a dry run. */
function intercept(
  owner: object,
  name: string,
  instead: (original: Callable, args: unknown[]) => unknown,
): void {
  const original: unknown = Reflect.get(owner, name);
  if (typeof original !== 'function') return;
  const apply = (target: typeof original, self: unknown, args: unknown[]): unknown => {
    const call: Callable = (...given) => Reflect.apply(target, self, given);
    const list = refusals.getStore();
    if (!list) return call(...args);
    try {
      return instead(call, args);
    } catch (error) {
      throw noting(list, error);
    }
  };
  Reflect.set(owner, name, new Proxy(original, { apply }));
}

function refuse(owner: object, name: string, changes: (args: unknown[]) => boolean): void {
  intercept(owner, name, (original, args) => {
    if (changes(args)) throw new WouldAct(`${name} changes the host`);
    return original(...args);
  });
}

/** The arguments of `spawnSync` or `execFileSync`, for the same program in a read-only view. */
function confined([file, ...rest]: unknown[]): unknown[] {
  const [args, options] = Array.isArray(rest[0]) ? [rest[0], rest[1]] : [[], rest[0] ?? rest[1]];
  const shell: unknown = options instanceof Object && Reflect.get(options, 'shell');
  const own = [file, args].flat();
  const argv = shell ? [shell === true ? '/bin/sh' : shell, '-c', own.join(' ')] : own;
  const [program, ...words] = [...readOnlyPrefix(argv), ...argv];
  return [program, words, Object.assign({}, options, { shell: false })];
}

let installed = false;

function install(): void {
  installed = true;
  const { execFileSync } = childProcess;
  for (const name of [...FILE_CHANGERS, 'open']) {
    const changes = ([path, flags]: unknown[]): boolean =>
      path !== '/dev/null' && (name !== 'open' || opensToWrite(flags));
    refuse(fs, name, changes);
    refuse(fs, `${name}Sync`, changes);
    refuse(fs.promises, name, changes);
  }
  refuse(fs, 'createWriteStream', () => true);
  for (const client of [http, https]) refuse(client, 'request', writesOverHttp);
  refuse(globalThis, 'fetch', writesOverHttp);
  refuse(process, 'kill', ([, signal]) => signal !== 0);
  intercept(childProcess, 'spawnSync', (original, args) => original(...confined(args)));
  intercept(childProcess, 'execFileSync', (original, args) => original(...confined(args)));
  intercept(childProcess, 'execSync', (_, [command, options]) =>
    Reflect.apply(execFileSync, null, confined([command, Object.assign({ shell: true }, options)])),
  );
  // `spawn`, `exec`, `execFile` and `fork` all end here.
  intercept(childProcess.ChildProcess.prototype, 'spawn', (original, [options]) => {
    const { file, args }: { file?: unknown; args?: unknown[] } = Object.assign({}, options);
    const own = [file, ...(args?.slice(1) ?? [])];
    const argv = [...readOnlyPrefix(own), ...own];
    return original(Object.assign({}, options, { file: argv[0], args: argv }));
  });
  syncBuiltinESMExports();
}

/** Runs a module's code in a dry run. It throws `WouldAct` even if the module caught that. */
export async function inDryRun<T>(work: () => Promise<T>): Promise<T> {
  if (!installed) install();
  const list: WouldAct[] = [];
  const [outcome] = await Promise.allSettled([refusals.run(list, work)]);
  if (list[0]) throw list[0];
  if (outcome.status === 'rejected') throw outcome.reason;
  return outcome.value;
}

/** One of Brine's own functions, for a module. Brine may write its log and caches in a dry run. */
export function exempt<A extends unknown[], R>(own: (...args: A) => R): (...args: A) => R {
  return (...args) => {
    const list = refusals.getStore();
    if (!list) return own(...args);
    const result = refusals.run(undefined, () => own(...args));
    if (result instanceof Promise) result.catch((error: unknown) => noting(list, error));
    return result;
  };
}
