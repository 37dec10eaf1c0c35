import { compareItems } from '@brine/common/values/compare.ts';

/** A version by PEP 440, as lists of numbers that sort in its order. */
interface Version {
  /** The epoch, then the release's numbers. */
  readonly release: readonly number[];
  /** The kind and number of a pre-release, then the post-release, then the development release. */
  readonly stage: readonly number[];
  readonly isPre: boolean;
  readonly isPost: boolean;
  readonly local?: string;
}

const VERSION =
  /^v?(?:(\d+)!)?(\d+(?:\.\d+)*)(?:[-_.]?(a|alpha|b|beta|c|rc|pre|preview)[-_.]?(\d*))?(?:-(\d+)|[-_.]?(?:post|rev|r)[-_.]?(\d*))?(?:[-_.]?dev[-_.]?(\d*))?(?:\+([a-z\d]+(?:[-_.][a-z\d]+)*))?$/;

function parseVersion(text: string): Version | undefined {
  const found = VERSION.exec(text.toLowerCase());
  if (!found) return undefined;
  const [, epoch = '0', release = '', pre, preNumber = '', dashed, post = dashed, dev, local] =
    found;
  const onlyDev = dev !== undefined && post === undefined;
  const kind = pre ? ({ a: 0, b: 1 }[pre.charAt(0)] ?? 2) : onlyDev ? -1 : 3;
  return {
    release: [epoch, ...release.split('.')].map(Number),
    stage: [kind, preNumber, post ?? -1, dev ?? Number.MAX_SAFE_INTEGER].map(Number),
    isPre: pre !== undefined || dev !== undefined,
    isPost: post !== undefined,
    local: local?.replace(/[-_]/g, '.'),
  };
}

const compareLists = (a: readonly number[], b: readonly number[]): number =>
  compareItems(a, b, (x = 0, y = 0) => x - y);

const startsWith = ({ release }: Version, start: readonly number[]): boolean =>
  compareLists(release.slice(0, start.length), start) === 0;

function meetsClause(text: string, clause: string): boolean {
  const [, operator, target = '', wildcard] =
    /^(===?|[!~<>]=|[<>])\s*(\S+?)(\.\*)?$/.exec(clause) ?? [];
  if (operator === '===') return text.toLowerCase() === target.toLowerCase();
  const [have, want] = [parseVersion(text), parseVersion(target)];
  if (!have || !want) return false;
  const byRelease = compareLists(have.release, want.release);
  const order = byRelease || compareLists(have.stage, want.stage);
  const equal = wildcard
    ? startsWith(have, want.release)
    : order === 0 && (want.local === undefined || want.local === have.local);
  switch (operator) {
    case '==':
      return equal;
    case '!=':
      return !equal;
    case '~=':
      return order >= 0 && startsWith(have, want.release.slice(0, -1));
    case '<':
      return order < 0 && !(byRelease === 0 && have.isPre && !want.isPre);
    case '>':
      return order > 0 && !(byRelease === 0 && ((have.isPost && !want.isPost) || have.local));
    default:
      return operator === '<=' ? order <= 0 : order >= 0;
  }
}

/** Whether an installed version meets a specifier such as `>=1.2,<2`. False if either is unreadable. */
export function meets(version: string, specifier: string): boolean {
  const clauses = specifier.split(',').map((clause) => clause.trim());
  return clauses.filter(Boolean).every((clause) => meetsClause(version, clause));
}
