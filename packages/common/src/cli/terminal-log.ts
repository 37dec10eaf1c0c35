import { LABELS, LEVEL_NAMES, type LevelName } from '../log/levels.ts';
import { logTo, type Log, type Method } from '../log/log.ts';
import type { StatusLine } from '../output/status-line.ts';
import { printable } from '../text/printable.ts';

/** The log of a command-line program: plain lines on stderr. */
export function terminalLog(threshold: LevelName = 'warning', status?: StatusLine): Log {
  const level = LEVEL_NAMES[threshold];
  function write(method: Method, message: string): void {
    status?.clear();
    const label = LABELS[method === 'verbose' ? 'info' : method];
    process.stderr.write(`[${label.padEnd(8)}] ${printable(message)}\n`);
  }
  return logTo(level, write, level);
}
