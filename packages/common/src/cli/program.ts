import { basename } from 'node:path';
import { Command, CommanderError, Option } from 'commander';
import { BrineError, hasCode, stackOf } from '../errors/error.ts';
import { LEVEL_NAMES, type LevelName } from '../log/levels.ts';
import { reportActivityOnSignal } from '../process/activity.ts';
import { printable } from '../text/printable.ts';
import { VERSION, versionsReport } from '../version.ts';
import type { Completer } from './completion/offer.ts';

export const EXIT_USAGE = 64;
export const EXIT_NO_FUNCTION = 42;

/** A fault that ends a program with its own exit code. */
export class Exit extends BrineError {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

export interface CommonFlags {
  readonly configDir: string;
  readonly logLevel?: LevelName;
}

/** Thrown to leave the parsing of the command line, and print something such as a shell completion. */
class PrintInstead extends Error {
  constructor(readonly text: (completer: Completer) => Promise<string>) {
    super();
  }
}

function addCompletion(program: Command): Command {
  const script = new Option('--completion <shell>', "print the programs' completion script");
  return program
    .addOption(script.choices(['bash', 'zsh']))
    .addOption(new Option('--complete <line>').hideHelp())
    .on('option:completion', (shell: 'bash' | 'zsh') => {
      throw new PrintInstead(async () => (await import('./completion/scripts.ts'))[shell]);
    })
    .on('option:complete', (line: string) => {
      throw new PrintInstead(async (completer) =>
        (await import('./completion/answer.ts')).answer(program, line, completer),
      );
    });
}

/** A program with the flags that all of Brine's have. */
export function createProgram(
  name: string,
  description: string,
  logFlag = '-l, --log-level',
): Command {
  const program = new Command(name)
    .description(description)
    .version(`${name} ${VERSION}`, '--version', "print Brine's version")
    .option('-V, --versions-report', 'print that, and the release of Salt that Brine follows')
    .on('option:versions-report', () => {
      throw new PrintInstead(async () => `${versionsReport()}\n`);
    })
    .addOption(
      new Option('-c, --config-dir <dir>', 'the folder of the config')
        .env('BRINE_CONFIG_DIR')
        .default('/etc/brine'),
    )
    .addOption(
      new Option(`${logFlag} <level>`, 'how much to log').choices(Object.keys(LEVEL_NAMES)),
    )
    .showHelpAfterError(`Run '${name} --help' for the options.`)
    .exitOverride();
  return addCompletion(program);
}

/** Adds `--no-parse`, whose names arrive as `untyped`. */
export function addNoParse(program: Command): Command {
  const option = new Option(
    '--no-parse <keys>',
    'keywords whose values stay text, with commas between',
  );
  // Commander would take it for the negation of a flag.
  option.negate = false;
  return program.addOption(option).on('option:no-parse', (keys: string) => {
    program.setOptionValue(
      'untyped',
      keys.split(',').map((key) => key.trim()),
    );
  });
}

function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT_USAGE;
  process.stderr.write(`ERROR: ${printable(stackOf(error))}\n`);
  return error instanceof Exit ? error.status : 1;
}

/**
 * Runs a program's `main`, and exits with what it gives once the output has been written.
 * `completer` is for the shell's completion of what the options' declarations do not give.
 */
export function runMain(main: () => Promise<number>, completer: Completer = () => []): void {
  // If the event loop drains before `main` settles, that must not read as success.
  process.exitCode = 1;
  reportActivityOnSignal(basename(process.argv[1] ?? '', '.cjs'));
  const streams = [process.stdout, process.stderr];
  let unwritten = false;
  for (const stream of streams) {
    stream.on('error', (error) => {
      if (hasCode(error, 'EPIPE') || unwritten) return;
      unwritten = true;
      report(error);
    });
  }
  void main()
    .catch(async (error) => {
      if (!(error instanceof PrintInstead)) throw error;
      process.stdout.write(await error.text(completer));
      return 0;
    })
    .catch(report)
    .then(async (status) => {
      await Promise.all(streams.map((stream) => new Promise((done) => stream.write('', done))));
      process.exit(status || Number(unwritten));
    });
}
