import { BrineError } from '@brine/common/errors/error.ts';
import { runProcess } from '@brine/common/process/run.ts';
import { which } from '@brine/common/process/which.ts';
import { isFolder } from '../files/status.ts';
import type { Host } from '../host.ts';

/** Whether systemd is running, and not merely installed as in an image that is being built. */
export const isBooted = (): boolean => isFolder('/run/systemd/system');

export function requireSystemctl(): string {
  const program = which('systemctl');
  if (!program)
    throw new BrineError('Brine manages services with systemd, which this host does not have');
  return program;
}

interface Answer {
  readonly ok: boolean;
  readonly stdout: string;
  readonly stderr: string;
}

export async function askSystemctl(
  host: Host,
  words: readonly string[],
  unit?: string,
): Promise<Answer> {
  const { NOTIFY_SOCKET: _, ...inherited } = host.environment;
  const { code, stdout, stderr } = await runProcess(
    [
      requireSystemctl(),
      '--no-pager',
      '--no-ask-password',
      ...words,
      ...(unit ? ['--', unit] : []),
    ],
    { env: { ...inherited, LC_ALL: 'C.UTF-8' }, signal: host.signal },
  );
  return { ok: code === 0, stdout: stdout.toString().trim(), stderr: stderr.toString().trim() };
}

/** What systemctl prints. If it fails, what it said is the error. */
export async function systemctl(
  host: Host,
  words: readonly string[],
  unit?: string,
): Promise<string> {
  const { ok, stdout, stderr } = await askSystemctl(host, words, unit);
  if (!ok) throw new BrineError(stderr || `systemctl ${words.join(' ')} failed`);
  return stdout;
}

export async function daemonReload(host: Host): Promise<void> {
  await systemctl(host, ['daemon-reload']);
}
