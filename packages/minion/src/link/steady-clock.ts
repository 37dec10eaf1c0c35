import { uptime } from 'node:os';

/** Milliseconds since boot. Nobody can set it, and it runs on while the host is suspended. */
export const steadyClock = (): number => Math.floor(uptime() * 1000);
