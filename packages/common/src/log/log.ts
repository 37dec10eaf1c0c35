/** Where Brine's own messages go. Never pass it pillar values or a job's arguments. */
export interface Log {
  debug(message: string): void;
  info(message: string): void;
  warn(message: string): void;
  error(message: string): void;
}
