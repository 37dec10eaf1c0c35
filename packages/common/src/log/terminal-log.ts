import { printable } from '../output/printable.ts';
import { LABELS, LEVEL_NAMES, type LevelName } from './levels.ts';
import { logTo, type Log } from './log.ts';

/** The log of a command-line program: plain lines on stderr. */
export function terminalLog(threshold: LevelName = 'warning'): Log {
  return logTo(LEVEL_NAMES[threshold], (level, message) => {
    process.stderr.write(`[${LABELS[level].padEnd(8)}] ${printable(message)}\n`);
  });
}
