import type { Expression } from '../syntax/nodes.ts';

const MARKING_FILTERS = ['safe', 'escape', 'e', 'forceescape', 'xmlattr', 'urlize'];

/** Whether an expression gives HTML that needs no escaping. Text does not carry that mark itself. */
export function isMarkup(node: Expression): boolean {
  return node.typename === 'Filter' && MARKING_FILTERS.includes(node.name);
}
