import { masked } from './secrets.ts';

export const LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;
export type Level = (typeof LEVELS)[number];

/** Where Brine's own messages go. Never pass it pillar values or a job's arguments. */
export interface Log {
  debug(message: string): void;
  info(message: string): void;
  warn(message: string): void;
  error(message: string): void;
  /**
   * For each step of a job, at the level `info`. It is there only if the operator asked for that level:
   * a daemon's default is `info` too, and a state's name can hold what should not be in every journal.
   */
  readonly verbose?: ((message: string) => void) | undefined;
  /** `debug`, for a message that is not worth making unless the operator asked for that level. */
  readonly trace?: ((message: string) => void) | undefined;
}

export type Method = Exclude<keyof Log, 'trace'>;

const isWithin = (threshold: Level, level: Level): boolean =>
  LEVELS.indexOf(level) >= LEVELS.indexOf(threshold);

/**
 * A log that hands each message at `threshold` or above to `write`, without its secrets. `asked` is
 * the level that the operator has set, if any.
 */
export function logTo(
  threshold: Level,
  write: (method: Method, message: string) => void,
  asked: Level = 'silent',
): Log {
  const at = (level: Exclude<Level, 'silent'>) => (message: string) => {
    if (isWithin(threshold, level)) write(level, masked(message));
  };
  return {
    debug: at('debug'),
    info: at('info'),
    warn: at('warn'),
    error: at('error'),
    verbose: isWithin(asked, 'info') ? (message) => write('verbose', masked(message)) : undefined,
    trace: isWithin(asked, 'debug') ? at('debug') : undefined,
  };
}

/** The `asked` of `logTo`, for a log that passes its messages on to `log`. */
export const askedOf = (log: Log): Level => (log.trace ? 'debug' : log.verbose ? 'info' : 'silent');

const MAX_REMEMBERED = 10_000;
const warned = new Set<string>();

/** Logs a warning the first time that this process meets it. */
export function warnOnce(log: Log, message: string): void {
  if (warned.has(message)) return;
  if (warned.size >= MAX_REMEMBERED) warned.clear();
  warned.add(message);
  log.warn(message);
}
