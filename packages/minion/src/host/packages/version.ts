import { BrineError } from '@brine/common/errors/error.ts';
import { matchesGlob } from '@brine/common/text/glob.ts';
import type { VersionOrder } from './system.ts';

export const withoutEpoch = (version: string): string => version.replace(/^\d+:/, '');

/** The parts of `epoch:upstream-release`. One that is absent is empty. */
export function splitVersion(version: string): Record<'epoch' | 'upstream' | 'release', string> {
  const [, epoch = '', upstream = '', release = ''] =
    /^(?:(\d+):)?(.*?)(?:-([^-]*))?$/s.exec(version.trim()) ?? [];
  return { epoch, upstream, release };
}

/** Compares runs of digits of any length. An empty one is zero. */
export function compareDigits(a: string, b: string): number {
  return Math.sign(Number(BigInt(a) - BigInt(b)));
}

/** Gathers versions under their names, oldest first. */
export function versionsByName(
  packages: readonly { readonly name: string; readonly version: string }[],
  compare: VersionOrder,
): Map<string, string[]> {
  const found = new Map<string, string[]>();
  for (const { name, version } of packages) {
    const known = found.get(name) ?? [];
    if (!known.includes(version)) found.set(name, [...known, version].sort(compare));
  }
  return found;
}

interface Condition {
  readonly operator: string;
  readonly version: string;
}

const ACCEPTED_ORDERS: Readonly<Record<string, readonly number[]>> = {
  '<': [-1],
  '<=': [-1, 0],
  '==': [0],
  '!=': [-1, 1],
  '>=': [0, 1],
  '>': [1],
};

function parseCondition(text: string): Condition {
  const [, operator = '=', version] =
    /^\s*([<>!=]=|[<>=])?\s*([\w*?[][^\s<>=]*)\s*$/.exec(text) ?? [];
  if (version === undefined)
    throw new BrineError(`'${text}' is not a version, or a comparison with one`);
  return { operator: operator === '=' ? '==' : operator, version };
}

/** What a tree asks of a version: `1.2-3`, `1.2*` or `>=1.2,<2`. */
export class VersionRule {
  readonly #conditions: readonly Condition[];

  constructor(
    text: string,
    private readonly compare: VersionOrder,
    private readonly ignoreEpoch?: boolean,
  ) {
    this.#conditions = text.split(',').map(parseCondition);
  }

  /** The one version or wildcard that it names, if it is no comparison. */
  get exact(): string | undefined {
    const [first, second] = this.#conditions;
    return !second && first?.operator === '==' ? first.version : undefined;
  }

  #meets(found: string, { operator, version }: Condition): boolean {
    const ignoresEpoch = this.ignoreEpoch ?? !/[<>:]/.test(operator + version);
    const [a, b] = ignoresEpoch ? [withoutEpoch(found), withoutEpoch(version)] : [found, version];
    const order = matchesGlob(b, a) ? 0 : Math.sign(this.compare(a, b));
    return ACCEPTED_ORDERS[operator]?.includes(order) ?? false;
  }

  /** With `orNewer`, a version above an exact one will do too. */
  accepts(found: string, orNewer = false): boolean {
    if (this.#conditions.every((condition) => this.#meets(found, condition))) return true;
    const { exact: version } = this;
    return orNewer && version !== undefined && this.#meets(found, { operator: '>=', version });
  }
}
