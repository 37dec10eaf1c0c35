import { BrineError } from '@brine/common/errors/error.ts';
import { which } from '@brine/common/process/which.ts';
import { isFolder } from '../files/status.ts';
import type { Host } from '../host.ts';
import { runProgram } from '../program.ts';

/** Whether systemd is running, and not merely installed as in an image that is being built. */
export const isBooted = (): boolean => isFolder('/run/systemd/system');

export function requireSystemctl(): string {
  const program = which('systemctl');
  if (!program)
    throw new BrineError('Brine manages services with systemd, which this host does not have');
  return program;
}

export function systemctlArgv(words: readonly string[], unit?: string): string[] {
  const named = unit ? ['--', unit] : [];
  return [requireSystemctl(), '--no-pager', '--no-ask-password', ...words, ...named];
}

export const systemctl = (host: Host, words: readonly string[], unit?: string): Promise<string> =>
  runProgram(host, systemctlArgv(words, unit));

export async function daemonReload(host: Host): Promise<void> {
  await systemctl(host, ['daemon-reload']);
}
