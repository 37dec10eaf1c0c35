import { closeSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { scratchFolder } from '@brine/common/process/full-disk.ts';
import { runProcess } from '@brine/common/process/run.ts';
import { requireProgram, which } from '@brine/common/process/which.ts';
import { truthy } from '@brine/common/values/value.ts';
import { asIdentity, findIdentity, type Environment, type Launch } from '../accounts/run-as.ts';
import { withCommandLog } from '../command-log.ts';
import { withPrivateFolder } from '../files/folders.ts';
import type { Host } from '../host.ts';
import { checked, programEnvironment, tryProgram, type Output } from '../program.ts';
import { isBooted } from '../services/systemctl.ts';
import type { PackageOptions } from './options.ts';

const LOCK_WAIT_MS = 15 * 60_000;
const LOCK_RETRY_MS = 1000;

/** The errors of apt, dpkg and dnf 5 when another process holds the lock. */
const LOCKED =
  /^(E: Could not get lock|dpkg: error: .* (is|was) locked by another process|.*Failed to obtain rpm transaction lock)/m;

/** If dpkg itself failed, any message about a lock came from a package's script. */
const DPKG_FAILED = /^E: Sub-process \/usr\/bin\/dpkg returned/m;

const DPKG_STEP = /^(?=(?:Preparing to unpack|Unpacking|Setting up|Removing|Purging|Processing) )/m;
const DPKG_ERROR = /^[^]*\ndpkg: error processing .*(\n .*)*/;

/** apt says only that dpkg failed. What the package's script and dpkg said is amid its progress. */
function withDpkgErrors(output: Output): Output {
  if (!DPKG_FAILED.test(output.stderr)) return output;
  const steps = output.stdout.replaceAll('\r', '').split(DPKG_STEP);
  const failed = steps.flatMap((step) => DPKG_ERROR.exec(step)?.[0] ?? []);
  return { ...output, stderr: [...failed, output.stderr].join('\n') };
}

const statusOf = ({ code }: Output): string => `exited with ${code}`;

const UNATTENDED = {
  DEBIAN_FRONTEND: 'noninteractive',
  APT_LISTBUGS_FRONTEND: 'none',
  APT_LISTCHANGES_FRONTEND: 'none',
  UCF_FORCE_CONFFOLD: '1',
};

/**
 * Output goes to files. A pipe would break the tool if this process died, and would be held open by
 * a daemon that a package starts.
 */
function runWithOutputFiles({ argv, env }: Launch): Promise<Output> {
  return withPrivateFolder(scratchFolder(), async (folder) => {
    const [out, err] = [join(folder, 'out'), join(folder, 'err')];
    const descriptors = [openSync(out, 'w'), openSync(err, 'w')];
    try {
      const redirected = ['/bin/sh', '-c', 'exec "$@" >&3 2>&4 3>&- 4>&-', 'sh', ...argv];
      const { code } = await runProcess(redirected, { cwd: '/', env, descriptors });
      return { code, stdout: readFileSync(out, 'utf8'), stderr: readFileSync(err, 'utf8') };
    } finally {
      for (const descriptor of descriptors) closeSync(descriptor);
    }
  });
}

/** Runs a package system's programs, non-interactively and with English output. */
export class PackagePrograms {
  constructor(
    private readonly host: Host,
    private readonly options: PackageOptions,
  ) {}

  get #variables(): Environment {
    return { ...UNATTENDED, ...this.options.env };
  }

  /** For a program that changes no package. An exit status that is not `allowed` is a failure. */
  async ask(
    [program = '', ...args]: readonly string[],
    allowed?: readonly number[],
  ): Promise<Output> {
    const argv = [requireProgram(program), ...args];
    const output = await tryProgram(this.host, argv, { env: this.#variables, rstrip: false });
    return checked([program], output, allowed);
  }

  /** Prints `fields` for each package, by the command that `argvFor` builds. Returns the rows. */
  async query(
    fields: readonly string[],
    argvFor: (format: string) => string[],
    allowed?: readonly number[],
  ): Promise<string[][]> {
    const { stdout } = await this.ask(argvFor(`${fields.join('\x1f')}\x1e`), allowed);
    const records = stdout.split('\x1e').slice(0, -1);
    return records.map((record) => record.split('\x1f'));
  }

  /** A systemd scope lets the tool survive a package that restarts the minion's service. */
  async #scope(): Promise<string[]> {
    const program = isBooted() && process.geteuid?.() === 0 && which('systemd-run');
    if (!program) return [];
    const isWanted = truthy(await this.host.setting('systemd.scope', true));
    return isWanted ? [program, '--scope', '--quiet', '--description=Brine packages'] : [];
  }

  /** Runs a program that takes the package lock. It waits for the lock, and is never killed. */
  async act([program = '', ...args]: readonly string[]): Promise<Output> {
    const own = {
      argv: [requireProgram(program), ...args],
      env: programEnvironment(this.host, this.#variables),
    };
    const identity = await findIdentity(this.options.runas);
    const { argv, env } = identity ? asIdentity(identity, own) : own;
    const launch = { argv: [...(await this.#scope()), ...argv], env };
    const deadline = performance.now() + LOCK_WAIT_MS;
    for (;;) {
      const output = await withCommandLog(this.host.log, [program, ...args], { statusOf }, () =>
        runWithOutputFiles(launch),
      );
      const waits =
        output.code !== 0 && LOCKED.test(output.stderr) && !DPKG_FAILED.test(output.stderr);
      if (!waits || performance.now() > deadline) return checked([program], withDpkgErrors(output));
      this.host.progress('waiting for the package lock');
      await sleep(LOCK_RETRY_MS, undefined, { signal: this.host.signal });
    }
  }
}
