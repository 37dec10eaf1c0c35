import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import pino from 'pino';
import * as z from 'zod';
import type { SharedConfig } from '../config/shared.ts';
import { messageOf } from '../errors/error.ts';
import { LABELS, LEVEL_NAMES } from '../log/levels.ts';
import { LEVELS, logTo, type Level, type Log, type Method } from '../log/log.ts';
import { linesOf } from '../output/nested.ts';
import { paintFor, plain, type Colour, type Paint } from '../output/palette.ts';
import { printable } from '../text/printable.ts';

const entry = z.object({ level: z.enum(LEVELS), time: z.string(), msg: z.string() });
type Entry = z.output<typeof entry>;

const PRIORITIES: Partial<Record<Level, number>> = { debug: 7, info: 6, warn: 4, error: 3 };
const COLOURS: Partial<Record<Level, Colour>> = { info: 'green', warn: 'yellow', error: 'red' };

const forPeople =
  (paint: Paint) =>
  ({ level, time, msg }: Entry): string => {
    const label = paint(COLOURS[level] ?? 'cyan', LABELS[level].padEnd(7));
    return `${time} ${label} ${printable(msg).replaceAll('\n', '\n    ')}\n`;
  };

/** The journal adds the time itself, and takes the level from a prefix. */
const forJournal = ({ level, msg }: Entry): string =>
  linesOf(printable(msg))
    .map((line) => `<${PRIORITIES[level]}>${line}\n`)
    .join('');

const lowest = (a: Level, b: Level): Level => (LEVELS.indexOf(a) < LEVELS.indexOf(b) ? a : b);

/** A daemon's log, on stderr and in `log_file`. */
export function daemonLog(name: string, config: SharedConfig): Log {
  const styled = (style: (entry: Entry) => string) => (line: string) =>
    config.log_format === 'json' ? line : style(entry.parse(JSON.parse(line)));
  const inJournal = process.env.JOURNAL_STREAM !== undefined && !process.stderr.isTTY;
  const forConsole = styled(inJournal ? forJournal : forPeople(paintFor(process.stderr)));
  const forFile = styled(forPeople(plain));

  let fileFailed = false;
  // Opened for each line, so that the file can be rotated. A full disk must not stop the daemon.
  function writeToFile(line: string): void {
    try {
      mkdirSync(dirname(config.log_file), { recursive: true });
      appendFileSync(config.log_file, forFile(line), { mode: 0o640 });
      fileFailed = false;
    } catch (error) {
      if (!fileFailed) process.stderr.write(`cannot write the log file: ${messageOf(error)}\n`);
      fileFailed = true;
    }
  }

  function loggerAt(onConsole: Level, inFile: Level): pino.Logger {
    const streams = [
      {
        level: onConsole,
        stream: { write: (line: string) => void process.stderr.write(forConsole(line)) },
      },
      { level: inFile, stream: { write: writeToFile } },
    ];
    return pino(
      {
        name,
        level: lowest(onConsole, inFile),
        timestamp: pino.stdTimeFunctions.isoTime,
        formatters: { level: (level) => ({ level }) },
      },
      pino.multistream(streams.filter(({ level }) => level !== 'silent')),
    );
  }

  const inFile = LEVEL_NAMES[config.log_level_logfile ?? config.log_level ?? 'warning'];
  const askedOnConsole = LEVEL_NAMES[config.log_level ?? 'quiet'];
  const logger = loggerAt(LEVEL_NAMES[config.log_level ?? 'info'], inFile);
  let ofSteps: pino.Logger | undefined;
  function write(method: Method, message: string): void {
    if (method === 'verbose') (ofSteps ??= loggerAt(askedOnConsole, inFile)).info(message);
    else logger[method](message);
  }
  return logTo('debug', write, lowest(askedOnConsole, inFile));
}
