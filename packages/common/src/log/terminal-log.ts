import { printable } from '../output/printable.ts';
import type { StatusLine } from '../output/status-line.ts';
import { LABELS, LEVEL_NAMES, type LevelName } from './levels.ts';
import { logTo, type Log } from './log.ts';

/** The log of a command-line program: plain lines on stderr. */
export function terminalLog(threshold: LevelName = 'warning', status?: StatusLine): Log {
  return logTo(LEVEL_NAMES[threshold], (level, message) => {
    status?.clear();
    process.stderr.write(`[${LABELS[level].padEnd(8)}] ${printable(message)}\n`);
  });
}
