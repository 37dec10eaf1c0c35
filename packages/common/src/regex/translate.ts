import { children, descendants, widthOf, type Node, type Repeat } from './syntax.ts';

export interface Translation {
  readonly source: string;
  readonly flags: string;
}

/** Whether a match of `node` may leave one of its groups unset. */
function maySkipGroup(node: Node): boolean {
  const optional = node.kind === 'choice' || (node.kind === 'repeat' && node.min === 0);
  if (optional) return descendants(node).some(({ kind }) => kind === 'group');
  return children(node).some(maySkipGroup);
}

/** JavaScript refuses a round that matches nothing, and clears the groups at each new round. */
function repeatsAlike({ body, max }: Repeat): boolean {
  return widthOf(body)[0] > 0 && (max <= 1 || !maySkipGroup(body));
}

function sourceOf(node: Node): string {
  const inner = children(node).map(sourceOf);
  switch (node.kind) {
    case 'atom':
      return node.source;
    case 'choice':
      return `(?:${inner.join('|')})`;
    case 'group':
      return `(${inner[0]})`;
    case 'look':
      return `(?${node.behind === undefined ? '' : '<'}${node.negated ? '!' : '='}${inner[0]})`;
    case 'repeat': {
      const max = node.max === Infinity ? '' : node.max;
      return `(?:${inner[0]}){${node.min},${max}}${node.lazy ? '?' : ''}`;
    }
    default:
      return inner.join('');
  }
}

function meansTheSame(node: Node): boolean {
  if (node.kind === 'repeat') return repeatsAlike(node);
  // JavaScript reads a look-behind from right to left, which a repeated group would show.
  if (node.kind === 'look' && node.behind !== undefined) {
    return !descendants(node).some(({ kind }) => kind === 'group');
  }
  return !['atomic', 'condition', 'reference'].includes(node.kind);
}

/** A RegExp's source and flags with exactly the pattern's meaning, if there is one. */
export function translate(root: Node): Translation | undefined {
  const nodes = descendants(root);
  const cases = new Set(nodes.map((node) => (node.kind === 'atom' ? node.ignoreCase : undefined)));
  if ((cases.has(true) && cases.has(false)) || !nodes.every(meansTheSame)) return undefined;
  return { source: sourceOf(root), flags: cases.has(true) ? 'iu' : 'u' };
}
