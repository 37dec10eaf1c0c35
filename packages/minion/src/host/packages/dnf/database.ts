import { dict, type Dict } from '@brine/common/values/value.ts';
import type { PackagePrograms } from '../programs.ts';
import { FileCache } from '../stamp.ts';
import type { Inventory } from '../system.ts';
import { versionsByName } from '../version.ts';
import { compareRpmVersions } from './version.ts';

const ARCHITECTURE =
  /\.(noarch|x86_64(_v\d)?|i[3-6]86|aarch64|armv\d\w*|ppc(64(le)?)?|s390x?|riscv64)$/;

/** The files that a transaction changes, in each of rpm's formats. */
const DATABASE_FILES = ['rpmdb.sqlite', 'rpmdb.sqlite-wal', 'Packages', 'Packages.db'];

/** A format that rpm and dnf both take, and `parseListing` reads. */
export const LISTING = '%{name}.%{arch} %{epoch}:%{version}-%{release}\n';

/** A name, and its `.arch` or else nothing. */
export function splitArchitecture(name: string): [string, string] {
  const suffix = ARCHITECTURE.exec(name)?.[0] ?? '';
  return [name.slice(0, name.length - suffix.length), suffix];
}

/** `x86_64_v2` is built for the same host as `x86_64`, and neither installs beside the other. */
const familyOf = (arch: string): string =>
  arch.replace(/^(x86_64)_v\d$|^(armv\d).*/, '$1$2').replace(/^i[3-6]86$/, 'i686');

export function normalizeRpm(name: string, arch: string): string {
  const [bare, suffix] = splitArchitecture(name);
  return [familyOf(arch), 'noarch'].includes(familyOf(suffix.slice(1))) ? bare : name;
}

/** Signing keys, which rpm lists as packages of no architecture, are left out. */
export function parseListing(output: string, arch: string): { name: string; version: string }[] {
  return Array.from(output.matchAll(/^(\S+\.\w+) (?:0:|\(none\):)?(\d*:?\S+-\S+)$/gm))
    .map(([, name = '', version = '']) => ({ name: normalizeRpm(name, arch), version }))
    .filter(({ name }) => !name.endsWith('.src'));
}

const inventory = new FileCache<Inventory>();
let folder: string | undefined;

export async function readInventory(programs: PackagePrograms, arch: string): Promise<Inventory> {
  folder ??= (await programs.ask(['rpm', '--eval', '%{_dbpath}'])).stdout.trim();
  return inventory.get(
    DATABASE_FILES.map((name) => `${folder}/${name}`),
    async () => {
      const { stdout } = await programs.ask(['rpm', '--query', '--all', '--queryformat', LISTING]);
      // rpm lists them in the order of their installation.
      const listing = stdout.split('\n').sort().join('\n');
      const installed = versionsByName(parseListing(listing, arch), compareRpmVersions);
      return { installed, broken: new Map(), residual: new Map() };
    },
  );
}

/** rpm's tags, under the names that Salt gives them. */
const DESCRIPTION = {
  name: 'name',
  arch: 'arch',
  epoch: 'epoch',
  version: 'version',
  release: 'release',
  vendor: 'vendor',
  packager: 'packager',
  group: 'group',
  source_rpm: 'sourcerpm',
  size: 'longsize',
  license: 'license',
  url: 'url',
  build_host: 'buildhost',
  summary: 'summary',
  description: 'description',
};

export async function describeRpms(
  programs: PackagePrograms,
  arch: string,
  names: readonly string[],
): Promise<Map<string, Dict>> {
  const tags = ['installtime', ...Object.values(DESCRIPTION)];
  const rows = await programs.query(
    tags.map((tag) => `%|${tag}?{%{${tag}}}|`),
    (format) => ['rpm', '--query', '--queryformat', format, '--', ...names],
  );
  return new Map(
    rows.map(([installed, ...values]) => {
      const info = dict(
        Object.fromEntries(Object.keys(DESCRIPTION).map((key, i) => [key, values[i] || undefined])),
      );
      return [
        normalizeRpm(`${values[0]}.${values[1]}`, arch),
        info.set('install_date_time_t', Number(installed)),
      ];
    }),
  );
}
