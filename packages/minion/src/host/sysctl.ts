import { readFileSync, writeFileSync } from 'node:fs';
import { BrineError, hasCode, messageOf } from '@brine/common/errors/error.ts';
import { which } from '@brine/common/process/which.ts';
import { isFile } from './files/status.ts';
import { oneWord } from './line-file.ts';
import { isBooted } from './services/systemctl.ts';
import { SettingsFile } from './settings-file.ts';

/** Dots separate the parts and a slash stands for a dot, unless a slash comes first. */
const partsOf = (name: string): string[] =>
  /^[^.]*\//.test(name)
    ? name.split('/')
    : name.split('.').map((part) => part.replaceAll('/', '.'));

export const parameterName = oneWord.refine(
  (name) => /^\w[^=]*$/.test(name) && partsOf(name).every((part) => /[^.]/.test(part)),
  'expected the name of a kernel parameter',
);

const pathOf = (name: string): string => `/proc/sys/${partsOf(name).join('/')}`;

/** Debian 13 has no /etc/sysctl.conf, and would not read one. */
export const defaultConfig = (): string =>
  isBooted() || (which('systemctl') && !isFile('/etc/sysctl.conf'))
    ? '/etc/sysctl.d/99-salt.conf'
    : '/etc/sysctl.conf';

/** Undefined if the kernel lacks the parameter, or lets nobody read it. */
export function readParameter(name: string): string | undefined {
  try {
    return readFileSync(pathOf(name), 'utf8').trimEnd();
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'EISDIR', 'EACCES', 'EIO')) return undefined;
    throw error;
  }
}

export function assignParameter(name: string, value: string): void {
  if (!isFile(pathOf(name))) throw new BrineError(`sysctl ${name} does not exist`);
  try {
    writeFileSync(pathOf(name), `${value}\n`);
  } catch (error) {
    throw new BrineError(`the kernel refused the value (${messageOf(error)})`);
  }
}

class SysctlFile extends SettingsFile {
  constructor(path: string) {
    super(path);
    if (!isFile(path)) this.lines.push('#', '# Kernel sysctl configuration', '#');
  }
}

/** How a parameter stands against the value that it should have, now and after a reboot. */
export interface Setting {
  readonly live: boolean;
  readonly saved: boolean;
  /** Whether the file gives it any value. */
  readonly listed: boolean;
  persist(): Promise<void>;
}

export function inspectSetting(name: string, value: string, config = defaultConfig()): Setting {
  const file = new SysctlFile(config);
  const isWanted = (text?: string): boolean =>
    text?.replace(/\s+/g, ' ') === value.replace(/\s+/g, ' ');
  const stored = file.settings().get(name);
  return {
    live: isWanted(readParameter(name)),
    saved: isWanted(stored),
    listed: stored !== undefined,
    async persist() {
      // The kernel goes first, so that a value which it refuses is not left for the next boot.
      assignParameter(name, value);
      if (!isWanted(stored)) await file.put(name, `${name} = ${value}`);
    },
  };
}
