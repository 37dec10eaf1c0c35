import { readdirSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { unlessMissing } from '@brine/common/errors/error.ts';
import { isFile, linkTarget } from './files/status.ts';

export const CLASSIC_CONFIG = '/etc/sysctl.conf';

/** By sysctl.d(5). Of files with one name, only the one in the first folder is read. */
const FOLDERS = ['/etc', '/run', '/usr/local/lib', '/usr/lib', '/lib'].map(
  (top) => `${top}/sysctl.d`,
);

const real = (path: string): string =>
  unlessMissing(() => realpathSync(path)) ?? resolve(dirname(path), linkTarget(path) ?? path);

/** The files that a boot reads, in order, counting `planned` as if it were there already. */
function bootFiles(planned: string, underSystemd: boolean): string[] {
  const byName = new Map<string, string>();
  for (const folder of FOLDERS.toReversed()) {
    const names = unlessMissing(() => readdirSync(folder)) ?? [];
    if (dirname(planned) === folder) names.push(basename(planned));
    for (const name of names) if (/^[^.].*\.conf$/.test(name)) byName.set(name, join(folder, name));
  }
  const sorted = [...byName].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, path]) => path);
  // systemd reads the classic file only through a link in one of the folders.
  return underSystemd ? sorted : [...sorted, CLASSIC_CONFIG];
}

/** The files that a boot reads after `config`; undefined if it does not read that one. */
export function filesAfter(config: string, underSystemd: boolean): string[] | undefined {
  const files = bootFiles(config, underSystemd).map(real);
  const at = files.lastIndexOf(real(config));
  return at < 0 ? undefined : files.slice(at + 1).filter(isFile);
}
