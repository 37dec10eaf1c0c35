import { basename, dirname } from 'node:path';
import { linkEnd } from '@brine/common/files/atomic-write.ts';
import { entryAt } from '../files/status.ts';
import { pathsIn } from '../packages/stamp.ts';
import { readSystemFile } from '../system-file.ts';

/** In order of precedence. */
export const UNIT_FOLDERS = ['/etc', '/run', '/usr/local/lib', '/usr/lib', '/lib'].map(
  (root) => `${root}/systemd/system`,
);

const instanceOf = (id: string): string => /@(.*)\./.exec(id)?.[1] ?? '';

/** The places that a unit's file may have: under its own name, or else its template's. */
const placesOf = (id: string): string[] =>
  [...new Set([id, id.replace(/@.*\./, '@.')])].flatMap((name) =>
    UNIT_FOLDERS.map((folder) => `${folder}/${name}`),
  );

export const unitFile = (id: string): string | undefined =>
  placesOf(id).find((path) => entryAt(path));

/** The unit that `id` is an alias of, or else `id`. */
export function unitBehind(id: string): string {
  const file = unitFile(id);
  const end = file && linkEnd(file);
  if (!end || !UNIT_FOLDERS.includes(dirname(end))) return id;
  return basename(end).replace('@.', () => `@${instanceOf(id)}.`);
}

/** The units of its `Also=`, which are enabled and disabled with it. */
export function companionsOf(id: string): string[] {
  const dropIns = placesOf(id).flatMap((path) => pathsIn(`${path}.d`));
  const files = [unitFile(id) ?? [], dropIns.filter((path) => path.endsWith('.conf'))].flat();
  const text = files.map((path) => readSystemFile(path) ?? '').join('\n');
  const specifiers: Partial<Record<string, string>> = {
    i: instanceOf(id),
    n: id,
    N: id.replace(/\.\w+$/, ''),
    p: id.replace(/(@.*)?\.\w+$/, ''),
  };
  return Array.from(text.replace(/\\\r?\n/g, ' ').matchAll(/^\s*Also\s*=(.*)/gm))
    .flatMap(([, names = '']) => names.match(/\S+/g) ?? [])
    .map((name) => name.replace(/%(\w)/g, (whole, letter: string) => specifiers[letter] ?? whole));
}

/** Whether `systemctl enable --runtime` has linked it, which lasts until the next boot. */
export const hasRuntimeLink = (id: string): boolean =>
  pathsIn('/run/systemd/system')
    .filter((path) => /\.(wants|requires|upholds)$/.test(path))
    .some((folder) => entryAt(`${folder}/${id}`));
