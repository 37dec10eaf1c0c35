import { messageOf } from '../errors/error.ts';
import type { Log } from '../log/log.ts';
import { runChecked } from '../process/run.ts';

const PINGS_PER_TIMEOUT = 4;

/**
 * Removes systemd's variables from the environment, so that a job's programs cannot notify systemd
 * as the daemon. Returns the function that reports readiness and then feeds the watchdog.
 * packaging/restart-daemons reads the config's folder from its `status`.
 */
export function systemdNotifier(log: Log): (status: string) => Promise<void> {
  const { NOTIFY_SOCKET, WATCHDOG_USEC, PATH } = process.env;
  for (const name of ['NOTIFY_SOCKET', 'WATCHDOG_USEC', 'WATCHDOG_PID']) delete process.env[name];
  const notify = (...words: string[]): Promise<string> =>
    runChecked(['systemd-notify', ...words], { env: { NOTIFY_SOCKET, PATH } });
  const ping = (): void =>
    void notify('WATCHDOG=1').catch((error) => log.warn(`the watchdog: ${messageOf(error)}`));
  return async (status) => {
    if (!NOTIFY_SOCKET) return;
    await notify('--ready', `--pid=${process.pid}`, `--status=${status}`);
    if (WATCHDOG_USEC) setInterval(ping, Number(WATCHDOG_USEC) / 1000 / PINGS_PER_TIMEOUT).unref();
  };
}
