import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { repr, str } from '@brine/common/values/repr.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { anyValue, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, truthy, type Value } from '@brine/common/values/value.ts';
import { loadYaml } from '@brine/common/yaml/load.ts';
import { optionalName } from '../parameters.ts';
import type { PackageSystem } from './system.ts';

/** A package that a tree or an operator names. */
export interface Target {
  readonly name: string;
  /** A `VersionRule`, or `latest`. */
  readonly version?: string;
  /** The address of its package file. */
  readonly source?: string;
}

/** A leading dash would be read as an option, and to apt a trailing one means "remove". */
export function checkName(name: string): string {
  if (/^[\w@/*][^\0-\x1f]*$/.test(name) && !name.endsWith('-')) return name;
  throw new BrineError(`${repr(name)} cannot be the name of a package`);
}

/** A list of names and `name: detail` pairs. The command line may give it as text. */
const entries = anyValue.transform((given, context): [string, Value][] | undefined => {
  const value = typeof given === 'string' ? loadYaml(given, 'pkgs') : given;
  if (!Array.isArray(value) && !truthy(value)) return undefined;
  return (Array.isArray(value) ? value : [value]).flatMap((item): [string, Value][] => {
    if (item instanceof Dict) return Array.from(item, ([name, detail]) => [str(name), detail]);
    if (scalarText.safeParse(item).success) return [[str(item), null]];
    context.addIssue(`expected a name or \`name: value\`, but got ${repr(item)}`);
    return z.NEVER;
  });
});

export const targetParameters = {
  version: optionalName.describe(
    'The version of `name`: exact (`1.2-3`), a wildcard (`1.2*`), comparisons (`>=1.2,<2`) or `latest`. It does not apply to `pkgs`.',
  ),
  pkgs: takes(
    'list',
    entries
      .optional()
      .describe('Several packages, in place of `name`. Each item is a name or `NAME: VERSION`.'),
  ),
  sources: takes(
    'list',
    entries
      .optional()
      .describe(
        'Package files to install, in place of `name` and `pkgs`. Each item is `NAME: ADDRESS`, with a `salt://` or web address or an absolute path.',
      ),
  ),
};

export interface Wanted {
  readonly name?: string;
  readonly version?: string;
  readonly pkgs?: readonly [string, Value][];
  readonly sources?: readonly [string, Value][];
  readonly normalize?: boolean;
}

/** The packages of `sources`, else `pkgs`, else `name`, each once. An empty `pkgs` names none. */
export function targetsOf(
  system: PackageSystem,
  { name, version, pkgs, sources, normalize }: Wanted,
): Target[] {
  const clean = (text: string): string =>
    checkName(normalize === false ? text : system.normalize(text));
  const fromRepository = ([text, detail]: readonly [string, Value]): Target => {
    const [, bare = text, attached] = /^([^=]+)=(.+)$/.exec(text) ?? [];
    return { name: clean(bare.trim()), version: truthy(detail) ? str(detail).trim() : attached };
  };
  if (pkgs?.length && sources?.length)
    throw new BrineError('Only one of "pkgs" and "sources" is permitted.');
  let targets: Target[];
  if (sources?.length) {
    targets = sources.map(([text, source]) => {
      if (typeof source === 'string') return { name: clean(text), source };
      throw new BrineError(`sources: expected \`${text}: ADDRESS\``);
    });
  } else if (pkgs) targets = pkgs.map(fromRepository);
  else if (name) targets = name.split(',').map((text) => fromRepository([text, version ?? null]));
  else throw new BrineError('One of name, pkgs, or sources must be specified.');
  return [...new Map(targets.map((target) => [target.name, target])).values()];
}

export const namesOf = (targets: readonly Target[]): string[] => targets.map(({ name }) => name);
