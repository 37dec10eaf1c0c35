import type { Level } from './log.ts';

/** Salt's level names, as `-l` and `log_level` take them. */
export const LEVEL_NAMES = {
  all: 'debug',
  garbage: 'debug',
  trace: 'debug',
  debug: 'debug',
  profile: 'info',
  info: 'info',
  warning: 'warn',
  warn: 'warn',
  error: 'error',
  critical: 'error',
  quiet: 'silent',
} as const satisfies Record<string, Level>;

export type LevelName = keyof typeof LEVEL_NAMES;

export const LABELS: Readonly<Record<Level, string>> = {
  debug: 'DEBUG',
  info: 'INFO',
  warn: 'WARNING',
  error: 'ERROR',
  silent: '',
};
