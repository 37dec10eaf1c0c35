export interface PatternFlags {
  readonly ignoreCase?: boolean;
  readonly multiline?: boolean;
  readonly dotAll?: boolean;
  readonly verbose?: boolean;
  /** `\w`, `\d`, `\s`, `\b` and case know only ASCII, as in a pattern of bytes. */
  readonly ascii?: boolean;
}

/** One character or one assertion, already in JavaScript's syntax. */
export interface Atom {
  readonly kind: 'atom';
  readonly source: string;
  readonly width: 0 | 1;
  /** Absent where case makes no difference. */
  readonly ignoreCase?: boolean;
}

export interface Repeat {
  readonly kind: 'repeat';
  readonly body: Node;
  readonly min: number;
  readonly max: number;
  readonly lazy: boolean;
}

export interface Look {
  readonly kind: 'look';
  readonly body: Node;
  readonly negated: boolean;
  /** For a look behind, how many characters back it starts. */
  readonly behind?: number;
}

/** The fewest and the most characters that a node can match. */
export type Width = readonly [number, number];

export type Node =
  | Atom
  | Repeat
  | Look
  | { readonly kind: 'sequence' | 'choice'; readonly items: readonly Node[] }
  | { readonly kind: 'group'; readonly body: Node; readonly index: number }
  | { readonly kind: 'atomic'; readonly body: Node }
  | { readonly kind: 'reference'; index: number; width: Width; ignoreCase: boolean }
  | { readonly kind: 'condition'; readonly index: number; readonly items: readonly [Node, Node] };

export interface Syntax {
  readonly root: Node;
  readonly groupCount: number;
  readonly names: ReadonlyMap<string, number>;
}

/** Where a pattern matched, in UTF-16 units. Group 0 is the whole; one that took no part is null. */
export interface Found {
  readonly start: number;
  readonly end: number;
  readonly groups: readonly (string | null)[];
}

export function widthOf(node: Node): Width {
  switch (node.kind) {
    case 'atom':
      return [node.width, node.width];
    case 'look':
      return [0, 0];
    case 'reference':
      return node.width;
    case 'group':
    case 'atomic':
      return widthOf(node.body);
    case 'repeat': {
      const [least, most] = widthOf(node.body);
      return [least * node.min, most && node.max && most * node.max];
    }
    case 'sequence':
      return node.items.map(widthOf).reduce((a, b) => [a[0] + b[0], a[1] + b[1]], [0, 0]);
    default:
      return node.items.map(widthOf).reduce((a, b) => [Math.min(a[0], b[0]), Math.max(a[1], b[1])]);
  }
}

export function children(node: Node): readonly Node[] {
  return 'items' in node ? node.items : 'body' in node ? [node.body] : [];
}

export function descendants(node: Node): Node[] {
  return [node, ...children(node).flatMap(descendants)];
}
