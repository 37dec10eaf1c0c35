import type { Value } from '../values/value.ts';
import { Page } from './page.ts';
import { represent, type CollectionNode, type Node, type ScalarNode } from './represent.ts';
import { LINE_BREAK, styleFor, type Style } from './scalar-style.ts';
import { implicitType } from './scalar.ts';

export interface DumpOptions {
  /** Flow style everywhere, nowhere, or (null, the default) for collections of scalars only. */
  readonly flowStyle?: boolean | null;
  /** From 2 to 9; anything else is 2. */
  readonly indent?: number;
  /** The column after which lines fold: 80 unless given, and never if negative. */
  readonly width?: number;
  /** On unless given. Off, everything outside ASCII is escaped. */
  readonly allowUnicode?: boolean;
  /** Unless given, every mapping is sorted but an `OrderedDict`. */
  readonly sortKeys?: boolean;
  /** The style for every scalar that can take it. */
  readonly scalarStyle?: Style;
  readonly explicitStart?: boolean;
}

/** Where a node stands. `indent` is that of the collection around it, and absent at the root. */
interface Position {
  readonly indent?: number;
  readonly inFlow: boolean;
  readonly role?: 'key' | 'pair';
}

const MAX_SIMPLE_KEY_BYTES = 128;

const isEmpty = (node: CollectionNode): boolean => node.items.length + node.pairs.length === 0;

class Emitter {
  readonly #written = new Set<Node>();

  constructor(
    private readonly page: Page,
    private readonly options: DumpOptions,
  ) {}

  node(node: Node, position: Position): void {
    if ('text' in node) return this.#scalar(node, position);
    const { page } = this;
    if (this.#written.has(node)) {
      return page.word(`*${node.anchor}${position.role === 'key' ? ' ' : ''}`);
    }
    if (node.anchor) {
      this.#written.add(node);
      page.word(`&${node.anchor}`);
    }
    const { indent, inFlow, role } = position;
    const deeper = (indent ?? 0) + page.step;
    if (inFlow || isEmpty(node) || this.#wantsFlow(node)) return this.#flow(node, deeper);
    // A list under a key stands level with it.
    const level = indent === undefined || (node.kind === 'list' && role && !page.inMargin);
    this.#block(node, level ? (indent ?? 0) : deeper);
  }

  #wantsFlow({ items, pairs }: CollectionNode): boolean {
    const { flowStyle, scalarStyle } = this.options;
    const bare = ({ kind }: Node): boolean => !scalarStyle && (kind === 'text' || kind === 'typed');
    return flowStyle ?? (items.every(bare) && pairs.every((pair) => pair.every(bare)));
  }

  #scalar({ kind, text }: ScalarNode, { indent = 0, inFlow, role }: Position): void {
    const { scalarStyle = '', allowUnicode = true } = this.options;
    const misread = kind === 'text' && implicitType(text) !== 'str';
    const wanted = kind === 'binary' ? '|' : scalarStyle || (misread ? "'" : '');
    const style = styleFor(text, wanted, { inFlow, asKey: role === 'key', allowUnicode });
    if (kind === 'binary') this.page.word('!!binary');
    else if (kind === 'typed' && style !== '') this.page.word('!');
    this.page.scalar(text, style, indent + this.page.step, role !== 'key');
  }

  #isSimpleKey(key: Node): boolean {
    if (!('text' in key)) return isEmpty(key) || this.#written.has(key);
    return !LINE_BREAK.test(key.text) && Buffer.byteLength(key.text) <= MAX_SIMPLE_KEY_BYTES;
  }

  #flow({ kind, items, pairs }: CollectionNode, indent: number): void {
    const { page } = this;
    const inside = { indent, inFlow: true };
    const separate = (i: number): void => {
      if (i > 0) page.attach(',');
      page.wrap(indent);
    };
    page.bracket(kind === 'list' ? '[' : '{');
    for (const [i, item] of items.entries()) {
      separate(i);
      this.node(item, inside);
    }
    for (const [i, [key, value]] of pairs.entries()) {
      separate(i);
      if (this.#isSimpleKey(key)) {
        this.node(key, { indent, inFlow: true, role: 'key' });
        page.attach(':');
      } else {
        page.word('?');
        this.node(key, inside);
        page.wrap(indent);
        page.word(':');
      }
      this.node(value, inside);
    }
    page.attach(kind === 'list' ? ']' : '}');
  }

  #block({ items, pairs }: CollectionNode, indent: number): void {
    const { page } = this;
    const inPair: Position = { indent, inFlow: false, role: 'pair' };
    for (const item of items) {
      page.bullet('-', indent);
      this.node(item, { indent, inFlow: false });
    }
    for (const [key, value] of pairs) {
      if (this.#isSimpleKey(key)) {
        page.startLine(indent);
        this.node(key, { indent, inFlow: false, role: 'key' });
        page.attach(':');
      } else {
        page.bullet('?', indent);
        this.node(key, inPair);
        page.bullet(':', indent);
      }
      this.node(value, inPair);
    }
  }
}

/**
 * The text that Salt writes for a value, with its final line break. It must match to the byte, or a
 * move from Salt would rewrite managed files.
 */
export function dumpYaml(value: Value, options: DumpOptions = {}): string {
  const { indent = 2, width = 80, allowUnicode = true, sortKeys } = options;
  const step = indent >= 2 && indent <= 9 ? indent : 2;
  const page = new Page(step, width < 0 ? Infinity : width > step * 2 ? width : 80, allowUnicode);
  if (options.explicitStart) page.word('---');
  new Emitter(page, options).node(represent(value, sortKeys), { inFlow: false });
  page.startLine(0);
  return page.openEnded ? `${page.text}...\n` : page.text;
}
