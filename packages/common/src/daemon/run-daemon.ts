import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Option } from 'commander';
import { createProgram, runMain, type CommonFlags } from '../cli/program.ts';
import type { Loaded } from '../config/load.ts';
import type { SharedConfig } from '../config/shared.ts';
import { BrineError, stackOf } from '../errors/error.ts';
import { tryLock } from '../files/lock.ts';
import { LEVEL_NAMES, type LevelName } from '../log/levels.ts';
import type { Log } from '../log/log.ts';
import { reportActivityTo } from '../process/activity.ts';
import { limitPatterns } from '../regex/cost.ts';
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
    .addHelpText('after', '\nIt stays in the foreground, and stops on SIGTERM or Ctrl-C.')
    .parse()
    .opts<DaemonFlags>();
}

/** The whole life of `brine-master` or `brine-minion`. */
export function runDaemon<Config extends SharedConfig>(
  name: string,
  description: string,
  load: (folder: string) => Loaded<Config>,
  start: (loaded: Loaded<Config>, log: Log) => Promise<Daemon>,
): void {
  runMain(async () => {
    const flags = parseFlags(name, description);
    const loaded = load(flags.configDir);
    const { config } = loaded;
    const log = daemonLog(name, {
      ...config,
      log_level: flags.logLevel ?? config.log_level,
      log_level_logfile: flags.logFileLevel ?? config.log_level_logfile,
      log_format: flags.logFormat ?? config.log_format,
      log_file: flags.logFile ?? config.log_file,
    });
    for (const warning of loaded.warnings) log.warn(warning);
    if (!(await tryLock(join(config.data_dir, 'daemon.lock')))) {
      throw new BrineError(`another ${name} is running on ${config.data_dir}`);
    }
    const notifyReady = systemdNotifier(log);
    reportActivityTo((text) => log.warn(text));
    limitPatterns();
    process.on('unhandledRejection', (error) => log.error(stackOf(error)));
    const signalled = new Promise<string>((resolve) => {
      for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => resolve(signal));
    });

    const daemon = await start(loaded, log);
    if (flags.pidFile) writeFileSync(flags.pidFile, `${process.pid}\n`);
    await notifyReady();
    log.info(`stopping on ${await signalled}`);
    await daemon.stop();
    if (flags.pidFile) rmSync(flags.pidFile, { force: true });
    return 0;
  });
}
