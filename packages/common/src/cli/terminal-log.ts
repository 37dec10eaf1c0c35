import { LABELS, LEVEL_NAMES, type LevelName } from '../log/levels.ts';
import { logTo, type Log } from '../log/log.ts';
import type { StatusLine } from '../output/status-line.ts';
import { printable } from '../text/printable.ts';

/** The log of a command-line program: plain lines on stderr. */
export function terminalLog(threshold: LevelName = 'warning', status?: StatusLine): Log {
  return logTo(LEVEL_NAMES[threshold], (level, message) => {
    status?.clear();
    process.stderr.write(`[${LABELS[level].padEnd(8)}] ${printable(message)}\n`);
  });
}
