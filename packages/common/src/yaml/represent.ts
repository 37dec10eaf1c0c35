import { BrineError, unlessInvalid } from '../errors/error.ts';
import { encodeBase64Lines } from '../text/base64.ts';
import { compare } from '../values/compare.ts';
import { MAX_DEPTH, TOO_DEEP } from '../values/limits.ts';
import { OrderedDict } from '../values/ordered.ts';
import { floatRepr } from '../values/repr.ts';
import { Dict, Float, Opaque, Tuple, type Scalar, type Value } from '../values/value.ts';

export interface ScalarNode {
  readonly kind: 'text' | 'typed' | 'binary';
  readonly text: string;
}

/** A list or mapping that occurs twice is one node, with an anchor. */
export interface CollectionNode {
  readonly kind: 'list' | 'mapping';
  readonly items: Node[];
  readonly pairs: [Node, Node][];
  anchor?: string;
}

export type Node = ScalarNode | CollectionNode;

function floatText(value: number): string {
  const text = floatRepr(value);
  // YAML 1.1 reads 1e+20 as text: a float needs its dot.
  return text.includes('.') ? text : text.replace(/inf|nan/, '.$&').replace('e', '.0e');
}

function scalarNode(value: Scalar): ScalarNode {
  if (typeof value === 'string') return { kind: 'text', text: value };
  if (value instanceof Uint8Array) return { kind: 'binary', text: encodeBase64Lines(value) };
  return { kind: 'typed', text: value instanceof Float ? floatText(value.value) : String(value) };
}

/** Keys of mixed types have no order, and stay as they are. */
function sortedEntries(mapping: Dict): Iterable<[Value, Value]> {
  return unlessInvalid(() => [...mapping].sort(([a], [b]) => compare(a, b))) ?? mapping;
}

/** The nodes to write for a value. */
export function represent(root: Value, sortKeys: boolean | undefined): Node {
  const seen = new Map<Value, CollectionNode>();
  let anchors = 0;

  function visit(value: Value, depth: number): Node {
    if (value instanceof Opaque) return visit(value.toData(), depth);
    if (!(value instanceof Dict) && !Array.isArray(value)) return scalarNode(value);
    const known = seen.get(value);
    if (known) {
      known.anchor ??= `id${String(++anchors).padStart(3, '0')}`;
      return known;
    }
    if (depth >= MAX_DEPTH) throw new BrineError(TOO_DEEP);
    const kind = value instanceof Dict ? 'mapping' : 'list';
    const node: CollectionNode = { kind, items: [], pairs: [] };
    if (!(value instanceof Tuple && value.length === 0)) seen.set(value, node);
    if (value instanceof Dict) {
      const sorts = sortKeys ?? !(value instanceof OrderedDict);
      for (const [key, item] of sorts ? sortedEntries(value) : value) {
        node.pairs.push([visit(key, depth + 1), visit(item, depth + 1)]);
      }
    } else {
      for (const item of value) node.items.push(visit(item, depth + 1));
    }
    return node;
  }

  return visit(root, 0);
}
