import { masked } from './secrets.ts';

export const LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;
export type Level = (typeof LEVELS)[number];

/** Where Brine's own messages go. Never pass it pillar values or a job's arguments. */
export interface Log {
  debug(message: string): void;
  info(message: string): void;
  warn(message: string): void;
  error(message: string): void;
}

/** A log that hands each message at `threshold` or above to `write`, without its secrets. */
export function logTo(threshold: Level, write: (level: keyof Log, message: string) => void): Log {
  const at = (level: keyof Log) => (message: string) => {
    if (LEVELS.indexOf(level) >= LEVELS.indexOf(threshold)) write(level, masked(message));
  };
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}

const MAX_REMEMBERED = 10_000;
const warned = new Set<string>();

/** Logs a warning the first time that this process meets it. */
export function warnOnce(log: Log, message: string): void {
  if (warned.has(message)) return;
  if (warned.size >= MAX_REMEMBERED) warned.clear();
  warned.add(message);
  log.warn(message);
}
