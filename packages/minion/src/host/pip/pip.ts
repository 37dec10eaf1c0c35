import { basename, join } from 'node:path';
import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { requireProgram, which } from '@brine/common/process/which.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { findIdentity } from '../accounts/run-as.ts';
import { runCommand, type CommandResult } from '../command.ts';
import { isFolder } from '../files/status.ts';
import { flagsFor } from '../flags.ts';
import type { Host } from '../host.ts';
import { withPrivateFile } from '../private-file.ts';
import { withoutCredentials } from './credentials.ts';
import type { InstallOptions, pipParameters } from './parameters.ts';
import type { Installed } from './requirement.ts';

const listing = z.array(z.object({ name: z.string(), version: z.string() }));

function programFor(binEnv: string | undefined): string[] {
  if (!binEnv) return [requireProgram('python3'), '-m', 'pip'];
  const folder = isFolder(binEnv);
  const program = folder
    ? (which(join(binEnv, 'python')) ?? which(join(binEnv, 'bin/python')))
    : which(binEnv);
  if (!program)
    throw new BrineError(`Could not find a pip binary in ${folder ? 'virtualenv ' : ''}${binEnv}`);
  return basename(program).includes('python') ? [program, '-m', 'pip'] : [program];
}

const repeated = (option: string, values: readonly string[] = []): string[] =>
  values.map((value) => `${option}=${value}`);

function installFlags(options: InstallOptions): string[] {
  return [
    ...flagsFor({
      '--index-url': options.index_url,
      '--no-index': options.no_index,
      '--target': options.target,
      '--upgrade': options.upgrade,
      '--force-reinstall': options.force_reinstall,
      '--ignore-installed': options.ignore_installed,
      '--exists-action': options.exists_action,
      '--no-deps': options.no_deps,
      '--pre': options.pre_releases,
      '--cert': options.cert,
      '--no-cache-dir': options.no_cache_dir,
      '--cache-dir': options.download_cache ?? options.cache_dir,
      '--src': options.source,
    }),
    ...repeated('--editable', options.editable),
    ...repeated('--find-links', options.find_links),
    ...repeated('--extra-index-url', options.extra_index_url),
    ...repeated('--trusted-host', options.trusted_host),
    ...repeated('--no-binary', options.no_binary),
    ...repeated('--global-option', options.global_options),
    ...repeated('--install-option', options.install_options),
    ...(options.extra_args ?? []),
  ];
}

/** Whether pip's output shows that it installed nothing. With `--quiet` this is false. */
export const didNothing = ({ stdout }: CommandResult): boolean =>
  /^Requirement already satisfied/m.test(stdout) && !/^Installing collected/m.test(stdout);

export type PipPlace = Partial<Arguments<typeof pipParameters>> & { target?: string };

/** What pip needs from beyond this host. */
export interface PipSources {
  /** The address of the config's HTTP proxy. */
  proxy(): string | undefined;
  /** Runs `work` with a local path for each requirements file. */
  withRequirements<T>(
    addresses: readonly string[],
    work: (paths: string[]) => Promise<T>,
  ): Promise<T>;
}

/** One Python environment's pip. */
export class Pip {
  constructor(
    private readonly host: Host,
    private readonly place: PipPlace,
    private readonly sources: PipSources,
  ) {}

  #run(words: readonly string[], variables?: Record<string, string>): Promise<CommandResult> {
    const { bin_env, user, cwd, env_vars } = this.place;
    const env = {
      PIP_DISABLE_PIP_VERSION_CHECK: '1',
      ...(bin_env && isFolder(bin_env) && { VIRTUAL_ENV: bin_env }),
      ...env_vars,
      ...variables,
    };
    return runCommand(this.host, [...programFor(bin_env), ...words], { runas: user, cwd, env });
  }

  async #read(...words: string[]): Promise<string> {
    const { retcode, stdout, stderr } = await this.#run([
      ...words,
      ...flagsFor({ '--path': this.place.target }),
    ]);
    if (retcode !== 0) throw new BrineError(stderr);
    return stdout;
  }

  async version(): Promise<string> {
    return (await this.#read('--version')).split(' ')[1] ?? '';
  }

  async list(): Promise<Installed> {
    const [json = '[]'] = /^\[.*\]$/m.exec(await this.#read('list', '--format=json')) ?? [];
    return new Map(listing.parse(JSON.parse(json)).map(({ name, version }) => [name, version]));
  }

  /** Unlike `list`, it shows the commit of what came from a repository. */
  async freeze(): Promise<string[]> {
    return (await this.#read('freeze', '--all')).split('\n').filter(Boolean);
  }

  #act(
    words: readonly string[],
    named: readonly string[],
    options: InstallOptions,
  ): Promise<CommandResult> {
    const { requirements = [], log, timeout } = options;
    const { user } = this.place;
    // A proxy's password stays out of the process list.
    const proxy = options.proxy ?? this.sources.proxy();
    const common = [...words, ...flagsFor({ '--log': log, '--timeout': timeout })];
    return this.sources.withRequirements(requirements, async (paths) => {
      const given = [...common, ...repeated('--requirement', paths)];
      const { flags, packages, variables, lines } = withoutCredentials(given, named);
      const run = (...more: string[]): Promise<CommandResult> =>
        this.#run([...flags, ...more, '--', ...packages], {
          ...(proxy && { PIP_PROXY: proxy }),
          ...variables,
        });
      if (lines.length === 0) return run();
      const owner = (await findIdentity(user))?.user;
      const file = { content: `${lines.join('\n')}\n`, mode: 0o400, owner };
      return withPrivateFile(file, (path) => run(`--requirement=${path}`));
    });
  }

  install(packages: readonly string[], options: InstallOptions): Promise<CommandResult> {
    return this.#act(['install', ...installFlags(options)], packages, options);
  }

  /** Whether pip finds nothing to install. One older than 22.2 cannot tell, which counts as no. */
  async isSatisfied(packages: readonly string[], options: InstallOptions): Promise<boolean> {
    // Even with `--dry-run`, pip would check out a repository or build a folder.
    if (options.editable || packages.some((text) => text.includes('/'))) return false;
    // pip builds what it fetches even in a dry run, so only `upgrade` may use the index.
    const limits = flagsFor({ '--no-cache-dir': true, '--no-index': !options.upgrade });
    const dryRun = ['install', '--dry-run', '--report=-', '--quiet', ...limits];
    const words = [...dryRun, ...installFlags(options)];
    const { retcode, stdout } = await this.#act(words, packages, options);
    return retcode === 0 && /"install": \[\]/.test(stdout);
  }

  uninstall(packages: readonly string[], options: InstallOptions): Promise<CommandResult> {
    return this.#act(['uninstall', '--yes', ...(options.extra_args ?? [])], packages, options);
  }

  /** Installs, and tells which lines of `freeze` came and went. */
  async installAndCompare(
    packages: readonly string[],
    options: InstallOptions,
  ): Promise<CommandResult & Record<'added' | 'removed', string[]>> {
    const before = await this.freeze();
    const result = await this.install(packages, options);
    const after = didNothing(result) ? before : await this.freeze();
    return {
      ...result,
      added: after.filter((line) => !before.includes(line)),
      removed: before.filter((line) => !after.includes(line)),
    };
  }
}
