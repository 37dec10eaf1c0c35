import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import {
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  readlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { checkout, program, run, until, type StartOptions } from './fleet.ts';

/** For `need` and `unmet`. One that boots needs `systemctl` too. */
export const MACHINE_NEEDS = ['root', 'namespaces', 'nsenter', 'ip', 'pgrep'];

export interface MachineOptions {
  /** Boot it, with systemd as PID 1. */
  systemd?: boolean;
  /** Folders of the real machine, such as a fleet's, that it may change. They keep their paths. */
  shared?: string[];
}

export interface StateResult {
  result: boolean | null;
  changes: Record<string, unknown>;
  comment: string;
}

function ownCgroup() {
  const mount = /^\S+ (\S+) cgroup2 /m.exec(readFileSync('/proc/self/mounts', 'utf8'))?.[1];
  if (!mount) throw new Error('a machine needs cgroup2 to be mounted');
  return join(mount, /^0::(.*)$/m.exec(readFileSync('/proc/self/cgroup', 'utf8'))![1]!);
}

const MINION_CONFIG = 'id: machine\nfile_client: local\nenable_fqdns_grains: false\n';

/**
 * A disposable copy of this machine, in namespaces of its own. Its changes lie in memory. It has
 * loopback alone, an empty /tmp and /run, the checkout read-only, and a masterless minion's config.
 * It ends with `stop`, or with this process.
 */
export class Machine {
  /** Words that run a command inside, as root. They fork, so a signal does not reach the command. */
  readonly prefix: string[];

  private constructor(
    private readonly keeper: ChildProcessWithoutNullStreams,
    /** Its PID 1, as seen from outside. */
    readonly pid: number,
    readonly cgroup: string,
  ) {
    const joinGroup = [
      'sh',
      '-c',
      'echo $$ >"$0" && exec "$@"',
      `${cgroup}/init.scope/cgroup.procs`,
    ];
    this.prefix = [...joinGroup, 'nsenter', `--target=${pid}`, '--all', '--root', '--wd'];
  }

  static async start({ systemd = false, shared = [] }: MachineOptions = {}) {
    const folder = mkdtempSync(join(tmpdir(), 'brine-machine-'));
    const cgroup = join(ownCgroup(), basename(folder));
    const script = join(checkout, 'test/support/machine.sh');
    const binds = [`ro:${checkout}`, ...shared.map((path) => `rw:${path}`)];
    if (process.env.TEST_COVERAGE) binds.push(`rw:${process.env.TEST_COVERAGE}`);
    const init = systemd ? 'systemd' : 'idle';
    const keeper = spawn('unshare', ['--mount', 'sh', script, folder, cgroup, init, ...binds]);
    let said = '';
    keeper.stderr.on('data', (text) => (said += text));
    const [first] = await Promise.race([once(keeper.stdout, 'data'), once(keeper, 'close')]);
    if (!Buffer.isBuffer(first)) throw new Error(`the machine did not start:\n${said}`);
    const machine = new Machine(keeper, Number(first), cgroup);
    machine.write({ '/etc/brine/minion': MINION_CONFIG });
    if (systemd) await machine.#booted();
    return machine;
  }

  #booted() {
    return until('the machine has booted', async () => {
      const { stdout } = await this.run(['systemctl', 'is-system-running', '--wait']);
      return /^(running|degraded)$/m.test(stdout);
    });
  }

  run(argv: string[], options?: StartOptions) {
    return run([...this.prefix, ...argv], options);
  }

  /** What a shell script prints, trimmed. It throws if a command fails. */
  async sh(script: string, input?: string) {
    const { code, stdout, stderr } = await this.run(['sh', '-ec', script], { input });
    if (code !== 0) throw new Error(`exit ${code} from: ${script}\n${stdout}${stderr}`);
    return stdout.trim();
  }

  /** Where a file of its lies, seen from outside, where an absolute link would lead back out. */
  path(inside: string) {
    const root = `/proc/${this.pid}/root`;
    const follow = (folder: string, name: string): string => {
      const path = join(folder, name);
      if (!lstatSync(root + path, { throwIfNoEntry: false })?.isSymbolicLink()) return path;
      const target = resolve(folder, readlinkSync(root + path));
      return target.split('/').reduce(follow, '/');
    };
    return root + inside.split('/').reduce(follow, '/');
  }

  read(inside: string) {
    return readFileSync(this.path(inside), 'utf8');
  }

  /** Writes files, and their folders. One that starts with `#!/` is executable. */
  write(files: Record<string, string>) {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(this.path(name)), { recursive: true });
      writeFileSync(this.path(name), text, { mode: text.startsWith('#!/') ? 0o755 : 0o644 });
    }
  }

  /** `brine-call --out=json …`, whose trees are its /srv/salt and /srv/pillar. */
  call(...args: string[]) {
    return this.run([...program('brine-call'), '--out=json', ...args]);
  }

  /** Applies the text of an SLS, and gives the results by ID. */
  async apply(sls: string, ...args: string[]): Promise<Record<string, StateResult>> {
    this.write({ '/srv/salt/applied.sls': sls });
    const { local } = (await this.call('state.apply', 'applied', ...args)).json();
    if (Array.isArray(local) || typeof local === 'string') throw new Error(String(local));
    return Object.fromEntries(
      Object.values<StateResult & { __id__: string }>(local).map(
        ({ __id__, result, changes, comment }) => [__id__, { result, changes, comment }],
      ),
    );
  }

  /** Ends all its processes, and removes its files and its cgroup. */
  async stop() {
    if (this.keeper.exitCode !== null) return;
    this.keeper.stdin.end();
    await once(this.keeper, 'close');
  }
}
