import { existsSync } from 'node:fs';
import { hostname, machine, release, type, version } from 'node:os';
import { basename } from 'node:path';
import { which } from '@brine/common/process/which.ts';
import { dict, tuple, type Tuple } from '@brine/common/values/value.ts';
import { readSystemFile } from '../../host/system-file.ts';
import { ask, type Collector } from './collector.ts';

/** Pairs of name and value. Double quotes protect spaces. */
export function parseKernelParameters(line: string): Tuple[] {
  return Array.from(line.matchAll(/(?:[^\s"]|"[^"]*")+/g), ([word]) => {
    const [name = '', ...value] = word.replaceAll('"', '').split('=');
    return tuple([name, value.length > 0 ? value.join('=') : null]);
  });
}

export const kernel: Collector = () => ({
  kernel: type(),
  nodename: hostname(),
  kernelrelease: release(),
  kernelversion: version(),
  cpuarch: machine(),
  kernelparams: parseKernelParameters(readSystemFile('/proc/cmdline') ?? ''),
  machine_id: readSystemFile('/etc/machine-id') ?? readSystemFile('/var/lib/dbus/machine-id'),
  ps: 'ps -efHww',
  transactional: which('transactional-update') !== undefined,
});

const SUPERVISORS = new Map([
  ['supervisord', 'supervisord'],
  ['dumb-init', 'dumb-init'],
  ['tini', 'tini'],
  ['runit', 'runit'],
  ['my_init', 'runit'],
]);

function initSystem(): string | undefined {
  if (existsSync('/run/systemd/system')) return 'systemd';
  const words = (readSystemFile('/proc/1/cmdline') ?? '').split(/[\0 ]/);
  const program = which(words[0] ?? '');
  // Several systems install themselves as /sbin/init, and each names itself inside that file.
  if (program?.endsWith('bin/init')) {
    const binary = readSystemFile(program)?.toLowerCase();
    return ['upstart', 'sysvinit', 'systemd'].find((name) => binary?.includes(name));
  }
  return words.map((word) => SUPERVISORS.get(basename(word))).find(Boolean);
}

export const init: Collector = () => ({ init: initSystem() ?? 'unknown' });

export const systemd: Collector = async () => {
  const text = (await ask('systemctl', '--version')) ?? '';
  const [, number, features] = /^systemd (\S+).*\n(.*)/.exec(text) ?? [];
  return { systemd: number && dict({ version: number, features }) };
};

export const selinux: Collector = () => {
  if (!which('selinuxenabled')) return {};
  const mode = readSystemFile('/sys/fs/selinux/enforce');
  const enabled = mode !== undefined;
  const enforced = enabled ? (mode === '1' ? 'Enforcing' : 'Permissive') : 'Disabled';
  return { selinux: dict({ enabled, enforced }) };
};
