import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { isFile } from './files/status.ts';
import type { Host } from './host.ts';
import { ListFile, SettingsFile } from './line-file.ts';
import { oneLine } from './parameters.ts';
import { rowsOf, runProgram, tryProgram } from './program.ts';
import { daemonReload, isBooted } from './services/systemctl.ts';
import { readSystemFile } from './system-file.ts';

const LOCALE = /^(\w+)(?:\.([\w-]+))?(@\w+)?(?: +(\w[\w-]*))?$/;
const SUPPORTED = '/usr/share/i18n/SUPPORTED';

/** A locale's name, perhaps followed by its character map, as in locale.gen. */
export const localeEntry = oneLine
  .pipe(z.string().regex(LOCALE, 'expected a locale, such as en_US.UTF-8'))
  .describe(
    'A locale such as `en_GB.UTF-8`, which is the same as `en_GB.utf8`. Its character map may follow after a space, as in `/etc/locale.gen`.',
  );
export const localeName = localeEntry
  .refine((text) => !text.includes(' '), 'expected one word')
  .describe('The value for `LANG`, such as `en_GB.UTF-8`.');

function parse(entry: string): Record<'base' | 'codeset' | 'modifier' | 'charmap', string> {
  const [, base = '', codeset = '', modifier = '', charmap = ''] = LOCALE.exec(entry) ?? [];
  return { base, codeset, modifier, charmap };
}

/** A key for comparing locales, equal for `en_US.UTF-8` and `en_US.utf8`. */
function identity(entry: string, codeset = parse(entry).codeset): string {
  const { base, modifier } = parse(entry);
  return `${base}.${codeset.replaceAll('-', '')}${modifier}`.toLowerCase();
}

export async function installedLocales(host: Host): Promise<string[]> {
  return (await runProgram(host, ['locale', '-a'])).split('\n');
}

export async function isInstalled(host: Host, entry: string): Promise<boolean> {
  return (await installedLocales(host)).some((name) => identity(name) === identity(entry));
}

/** Debian's method: a locale listed in /etc/locale.gen survives an upgrade of libc. */
async function generateListed(host: Host, entry: string): Promise<string> {
  const wanted = identity(entry);
  const listed = rowsOf(readSystemFile(SUPPORTED)).find(([name = '', charmap]) =>
    [identity(name), identity(name, charmap)].includes(wanted),
  );
  if (!listed) return `${SUPPORTED} does not list it`;
  await new ListFile('/etc/locale.gen').enable(listed.join(' '));
  return (await tryProgram(host, ['locale-gen', '--keep-existing'])).stderr;
}

async function compile(host: Host, entry: string): Promise<string> {
  const { base, codeset, modifier, charmap } = parse(entry);
  const map = (charmap || codeset || 'UTF-8').toUpperCase().replace('UTF8', 'UTF-8');
  const name = entry.replace(/ .*/, '');
  return (await tryProgram(host, ['localedef', '-i', base + modifier, '-f', map, name])).stderr;
}

export async function generateLocale(host: Host, entry: string): Promise<void> {
  // locale-gen exits with 0 when it fails, and localedef with 1 when it only warns.
  const said = await (isFile('/etc/locale.gen') ? generateListed : compile)(host, entry);
  if (await isInstalled(host, entry)) return;
  throw new BrineError(`Failed to generate locale ${entry}${said && `: ${said}`}`);
}

/** On Debian, logins read the first and systemd reads the second, if it is there. */
async function localeFiles({ grains }: Host): Promise<string[]> {
  if ((await grains.current()).get('os_family') !== 'Debian') return ['/etc/locale.conf'];
  return ['/etc/default/locale', ...['/etc/locale.conf'].filter(isFile)];
}

/** `LANG` as each of the host's files gives it. */
export async function systemLocales(host: Host): Promise<string[]> {
  return (await localeFiles(host)).map(
    (path) =>
      new SettingsFile(path)
        .settings()
        .get('LANG')
        ?.replace(/["']|\s+#.*/g, '') ?? '',
  );
}

/** Writes the files directly, since `localectl` needs D-Bus and drops comments. */
export async function setSystemLocale(host: Host, name: string): Promise<void> {
  if (isBooted() && !(await isInstalled(host, name))) await generateLocale(host, name);
  for (const path of await localeFiles(host)) {
    await new SettingsFile(path).put('LANG', `LANG="${name}"`);
  }
  if (isBooted()) await daemonReload(host);
}
