import { dict, type Dict } from '@brine/common/values/value.ts';
import { statusOf } from '../../files/status.ts';
import type { PackagePrograms } from '../programs.ts';
import { pathsIn, FileCache } from '../stamp.ts';
import type { Inventory } from '../system.ts';
import { versionsByName } from '../version.ts';
import { compareDebVersions } from './version.ts';

const DPKG = '/var/lib/dpkg';

/** dpkg's package states, grouped. Pending triggers leave a package usable. */
const STATES = {
  installed: ['installed', 'triggers-pending', 'triggers-awaited'],
  broken: ['half-installed', 'unpacked', 'half-configured'],
  residual: ['config-files'],
};

export interface Database extends Inventory {
  readonly held: string[];
  /** The virtual names of what is installed. */
  readonly provided: ReadonlySet<string>;
}

export function normalizeDeb(name: string, arch: string): string {
  const [bare = '', suffix = arch] = name.split(':');
  return [arch, 'all', 'any'].includes(suffix) ? bare : name;
}

/** Rows of dpkg-query's fields. */
function query(
  programs: PackagePrograms,
  fields: readonly string[],
  names: readonly string[],
): Promise<string[][]> {
  const variables = fields.map((field) => `\${${field}}`);
  return programs.query(
    variables,
    (format) => ['dpkg-query', '--show', `--showformat=${format}`, '--', ...names],
    [1],
  );
}

async function load(programs: PackagePrograms, arch: string): Promise<Database> {
  const fields = [
    'Package',
    'Architecture',
    'Version',
    'db:Status-Want',
    'db:Status-Status',
    'Provides',
  ];
  const rows = (await query(programs, fields, ['*'])).map(
    ([bare = '', own, version = '', want, state = '', provides = '']) => {
      return { name: normalizeDeb(`${bare}:${own || arch}`, arch), version, want, state, provides };
    },
  );
  const within = (states: string[]): typeof rows =>
    rows.filter(({ state }) => states.includes(state));
  const installed = within(STATES.installed);
  return {
    installed: versionsByName(installed, compareDebVersions),
    broken: versionsByName(within(STATES.broken), compareDebVersions),
    residual: versionsByName(within(STATES.residual), compareDebVersions),
    held: rows.filter(({ want }) => want === 'hold').map(({ name }) => name),
    provided: new Set(
      installed.flatMap(({ provides }) => provides.match(/(?<=^|, )[^\s,]+/g) ?? []),
    ),
  };
}

const database = new FileCache<Database>();

export function readDatabase(programs: PackagePrograms, arch: string): Promise<Database> {
  return database.get([`${DPKG}/status`, ...pathsIn(`${DPKG}/updates`)], () =>
    load(programs, arch),
  );
}

/** dpkg's fields, under the names that Salt gives them. */
const DESCRIPTION = {
  name: 'Package',
  arch: 'Architecture',
  revision: 'binary:Revision',
  packager: 'Maintainer',
  source: 'source:Package',
  version: 'Version',
  group: 'Section',
  vendor: 'Origin',
  url: 'Homepage',
  description: 'Description',
};

export async function describeDebs(
  programs: PackagePrograms,
  arch: string,
  names: readonly string[],
): Promise<Map<string, Dict>> {
  const rows = await query(programs, ['binary:Package', ...Object.values(DESCRIPTION)], names);
  return new Map(
    rows.map(([id = '', ...values]) => {
      const info = dict(
        Object.fromEntries(Object.keys(DESCRIPTION).map((key, i) => [key, values[i] || undefined])),
      );
      const installed = statusOf(`${DPKG}/info/${id}.list`)?.mtimeMs;
      if (installed) info.set('install_date_time_t', Math.floor(installed / 1000));
      return [normalizeDeb(`${id.split(':')[0]}:${values[1]}`, arch), info];
    }),
  );
}
