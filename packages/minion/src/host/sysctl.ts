import { readFileSync, writeFileSync } from 'node:fs';
import { BrineError, messageOf, unlessCode } from '@brine/common/errors/error.ts';
import { which } from '@brine/common/process/which.ts';
import { isFile } from './files/status.ts';
import { SettingsFile } from './line-file.ts';
import { oneWord } from './parameters.ts';
import { isBooted } from './services/systemctl.ts';
import { CLASSIC_CONFIG, filesAfter } from './sysctl-boot.ts';

/** Dots separate the parts and a slash stands for a dot, unless a slash comes first. */
const partsOf = (name: string): string[] =>
  /^[^.]*\//.test(name)
    ? name.split('/')
    : name.split('.').map((part) => part.replaceAll('/', '.'));

export const parameterName = oneWord
  .refine(
    (name) => /^\w[^=]*$/.test(name) && partsOf(name).every((part) => /[^.]/.test(part)),
    'expected the name of a kernel parameter',
  )
  .describe('The kernel parameter, such as `net.ipv4.ip_forward`.');

const pathOf = (name: string): string => `/proc/sys/${partsOf(name).join('/')}`;

const hasSystemd = (): boolean => isBooted() || Boolean(which('systemctl'));

/** Debian 13 has no /etc/sysctl.conf, and would not read one. */
export const defaultConfig = (): string =>
  isBooted() || (which('systemctl') && !isFile(CLASSIC_CONFIG))
    ? '/etc/sysctl.d/99-salt.conf'
    : CLASSIC_CONFIG;

/** Undefined if the kernel lacks the parameter, or lets nobody read it. */
export function readParameter(name: string): string | undefined {
  return unlessCode(['ENOENT', 'ENOTDIR', 'EISDIR', 'EACCES', 'EIO'], () =>
    readFileSync(pathOf(name), 'utf8').trimEnd(),
  );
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

const isSameValue = (a: string | undefined, b: string): boolean =>
  a?.replace(/\s+/g, ' ') === b.replace(/\s+/g, ' ');

/** Why a boot would not leave the parameter at the value that `config` gives it. */
function lostAtBoot(name: string, value: string, config: string): string | undefined {
  const later = filesAfter(config, hasSystemd());
  if (!later) {
    // Any other file may be one that the user loads in their own way.
    if (config !== CLASSIC_CONFIG || !isBooted()) return undefined;
    return `${name} would be lost at the next boot, which does not read ${config}. Leave out config, or name a file in /etc/sysctl.d`;
  }
  const last = later
    .flatMap((path) =>
      Array.from(new SettingsFile(path).settings(), ([key, text]) => ({ path, key, text })),
    )
    .findLast(({ key }) => pathOf(key.replace(/^-/, '')) === pathOf(name));
  if (!last || isSameValue(last.text, value)) return undefined;
  return `${name} would be ${last.text} after a reboot, as ${last.path} is read after ${config}. Remove it from that file, or name that file as config`;
}

/** Whether a parameter has the wanted value, in the kernel and after a reboot. */
export interface Setting {
  readonly live: boolean;
  readonly saved: boolean;
  /** Whether the file gives it any value. */
  readonly listed: boolean;
  /** Why the saved value does not hold after a reboot, if it does not. */
  readonly lost: string | undefined;
  persist(): Promise<void>;
}

export function inspectSetting(name: string, value: string, config = defaultConfig()): Setting {
  const file = new SysctlFile(config);
  const isWanted = (text?: string): boolean => isSameValue(text, value);
  const stored = file.settings().get(name);
  return {
    live: isWanted(readParameter(name)),
    saved: isWanted(stored),
    listed: stored !== undefined,
    lost: lostAtBoot(name, value, config),
    async persist() {
      // The kernel goes first, so that a value which it refuses is not left for the next boot.
      assignParameter(name, value);
      if (!isWanted(stored)) await file.put(name, `${name} = ${value}`);
    },
  };
}
