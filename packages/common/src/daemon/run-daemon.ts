import { unlinkSync, writeFileSync } from 'node:fs';
import { Option } from 'commander';
import { createProgram, runMain, type CommonFlags } from '../cli/program.ts';
import { terminalLog } from '../cli/terminal-log.ts';
import type { Loaded } from '../config/load.ts';
import { daemonLockPath, type SharedConfig } from '../config/shared.ts';
import { BrineError, stackOf, unlessCode } from '../errors/error.ts';
import { tryLock } from '../files/lock.ts';
import { LEVEL_NAMES, type LevelName } from '../log/levels.ts';
import type { Log } from '../log/log.ts';
import { reportActivityTo } from '../process/activity.ts';
import { limitPatterns } from '../regex/cost.ts';
import { VERSION } from '../version.ts';
import { daemonLog } from './daemon-log.ts';
import { systemdNotifier } from './systemd.ts';

export interface Daemon {
  stop(): Promise<void>;
}

interface DaemonFlags extends CommonFlags {
  readonly logFormat?: 'text' | 'json';
  readonly logFile?: string;
  readonly logFileLevel?: LevelName;
  readonly pidFile?: string;
  readonly checkConfig?: boolean;
}

function parseFlags(name: string, description: string): DaemonFlags {
  return createProgram(name, description)
    .addOption(
      new Option('--log-format <format>', 'how to write the log').choices(['text', 'json']),
    )
    .option('--log-file <file>', 'where to log, besides stderr')
    .addOption(
      new Option('--log-file-level <level>', 'how much to log there').choices(
        Object.keys(LEVEL_NAMES),
      ),
    )
    .option('--pid-file <file>', 'write the process id to a file')
    .option('--check-config', 'read the config, report its faults, and exit')
    .addHelpText('after', '\nIt stays in the foreground, and stops on SIGTERM or Ctrl-C.')
    .parse()
    .opts<DaemonFlags>();
}

/** A master that no longer runs as root may be unable to remove the file, and then empties it. */
function removePidFile(path: string): void {
  writeFileSync(path, '');
  unlessCode(['EACCES', 'EPERM'], () => unlinkSync(path));
}

export interface DaemonSpec<Config> {
  readonly name: string;
  readonly description: string;
  load(folder: string): Promise<Loaded<Config>>;
  /** Throws for a setting that loads, but that the daemon could not honour. It writes nothing. */
  check?(loaded: Loaded<Config>): Promise<void>;
  /** Runs before anything is written. `files` are the log and the pid file. */
  switchUser?(config: Config, files: readonly string[]): Promise<void>;
  start(loaded: Loaded<Config>, log: Log): Promise<Daemon>;
}

/** The whole life of `brine-master` or `brine-minion`. */
export function runDaemon<Config extends SharedConfig>(spec: DaemonSpec<Config>): void {
  const { name } = spec;
  runMain(async () => {
    const flags = parseFlags(name, spec.description);
    const loaded = await spec.load(flags.configDir);
    const { config } = loaded;
    await spec.check?.(loaded);
    if (flags.checkConfig) {
      for (const warning of loaded.warnings) terminalLog().warn(warning);
      return 0;
    }
    const log_file = flags.logFile ?? config.log_file;
    await spec.switchUser?.(config, [log_file, ...(flags.pidFile ? [flags.pidFile] : [])]);
    const log = daemonLog(name, {
      ...config,
      log_level: flags.logLevel ?? config.log_level,
      log_level_logfile: flags.logFileLevel ?? config.log_level_logfile,
      log_format: flags.logFormat ?? config.log_format,
      log_file,
    });
    for (const warning of loaded.warnings) log.warn(warning);
    if (!(await tryLock(daemonLockPath(config)))) {
      throw new BrineError(`another ${name} is running on ${config.data_dir}`);
    }
    const notifyReady = systemdNotifier(log);
    reportActivityTo((text) => log.warn(text));
    limitPatterns();
    process.on('unhandledRejection', (error) => log.error(stackOf(error)));
    const signalled = new Promise<string>((resolve) => {
      for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => resolve(signal));
    });

    const daemon = await spec.start(loaded, log);
    if (flags.pidFile) writeFileSync(flags.pidFile, `${process.pid}\n`);
    await notifyReady(`Brine ${VERSION}, with the config in ${config.config_dir}`);
    log.info(`stopping on ${await signalled}`);
    await daemon.stop();
    if (flags.pidFile) removePidFile(flags.pidFile);
    return 0;
  });
}
