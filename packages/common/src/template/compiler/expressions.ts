import { messageOf } from '../../errors/error.ts';
import { moduleOf } from '../../registry/registry.ts';
import { findFilter, findTest, waitingFilters } from '../filters/table.ts';
import type { Arguments, BinaryName, Expression, Fields } from '../syntax/nodes.ts';
import type { Level } from './level.ts';
import { compileCapture, compileMacro } from './macros.ts';
import { isMarkup } from './markup.ts';
import { literal } from './unit.ts';

const OPERATIONS: Readonly<Record<BinaryName | 'Neg' | 'Pos', string>> = {
  Add: 'add',
  Sub: 'subtract',
  Concat: 'concatenate',
  Mul: 'multiply',
  Div: 'divide',
  FloorDiv: 'floorDivide',
  Mod: 'modulo',
  Pow: 'power',
  Neg: 'negate',
  Pos: 'positive',
};

/**
 * A call of the runtime. The position is set in a last argument, so that it is this operation's
 * by the time the operands, which set their own, have been worked out.
 */
export function operation(name: string, at: number, ...operands: string[]): string {
  return `${name}(${operands.join()},p=${at})`;
}

export function compileCondition(node: Expression, level: Level): string {
  const code = compileExpression(node, level);
  const isBoolean = ['Compare', 'Not', 'Test'].includes(node.typename);
  return isBoolean ? code : operation('truthy', node.colno, code);
}

const isSalt = (node: Expression): node is Fields<'Symbol'> =>
  node.typename === 'Symbol' && (node.value === 'salt' || node.value === '__salt__');

const textOf = (node: Expression): string | undefined =>
  node.typename === 'Literal' && typeof node.value === 'string' ? node.value : undefined;

/** What `key` is looked up in. A fixed key of `salt` needs only that one module to be loaded. */
function compileOwner(node: Expression, key: string | undefined, level: Level): string {
  if (!isSalt(node) || key === undefined || key === 'get' || key === 'keys') {
    return compileExpression(node, level);
  }
  level.unit.functionModules?.add(moduleOf(key));
  return level.load(node.value, node.colno);
}

export function compileExpression(node: Expression, level: Level): string {
  const value = (child: Expression | undefined): string =>
    child ? compileExpression(child, level) : 'null';
  const at = node.colno;
  switch (node.typename) {
    case 'Literal':
      if (typeof node.value === 'string') return literal(node.value);
      return typeof node.value === 'number' ? `${node.value}` : level.unit.constant(node.value);
    case 'Symbol':
      if (isSalt(node)) level.unit.functionModules = undefined;
      return level.load(node.value, at);
    case 'Array':
      return `[${node.children.map(value).join()}]`;
    case 'Group':
      return `tuple([${node.children.map(value).join()}])`;
    case 'Dict': {
      const pairs = node.children.map((pair) => `[${value(pair.key)},${value(pair.value)}]`);
      return operation('new Dict', at, `[${pairs.join()}]`);
    }
    case 'Attribute': {
      const operands = [compileOwner(node.target, node.name, level), literal(node.name), 'F'];
      const isLoop = node.target.typename === 'Symbol' && node.target.value === 'loop';
      if (isLoop) return level.settled(operation('loopAttribute', at, ...operands));
      return operation('attribute', at, ...operands);
    }
    case 'LookupVal': {
      const owner = compileOwner(node.target, textOf(node.val), level);
      return operation('item', at, owner, value(node.val), 'F');
    }
    case 'Slice':
      return operation('slice', at, value(node.target), `[${node.bounds.map(value).join()}]`);
    case 'InlineIf':
      return level.conditionally(() => {
        const otherwise = node.else_ ? value(node.else_) : `noElse(F,${at})`;
        return `(${compileCondition(node.cond, level)}?${value(node.body)}:${otherwise})`;
      });
    case 'Not':
      return `(!${compileCondition(node.target, level)})`;
    case 'And':
      return `(${operation('truthy', at, `t=${value(node.left)}`)}?${value(node.right)}:t)`;
    case 'Or':
      return `(${operation('truthy', at, `t=${value(node.left)}`)}?t:${value(node.right)})`;
    case 'Neg':
    case 'Pos':
      return operation(OPERATIONS[node.typename], at, value(node.target));
    case 'Compare': {
      const links = node.ops.map(({ type, expr, colno }, i) => {
        const left = i === 0 ? value(node.expr) : 't';
        const right = compileOwner(expr, i === 0 ? textOf(node.expr) : undefined, level);
        return operation(`comparisons[${literal(type)}]`, colno, left, `t=${right}`);
      });
      return `(${links.join('&&')})`;
    }
    case 'Call':
      return compileCall(node, level);
    case 'Filter':
    case 'Test':
      return compileBuiltin(node, level);
    case 'Capture':
      return compileCapture(node.body, level);
    case 'Macro':
      return compileMacro(node, level);
    case 'Module': {
      level.unit.steps.set(at, 'imported by');
      const locals = node.withContext ? level.locals() : 'undefined';
      return level.settled(operation('importModule', at, 'F', value(node.template), locals));
    }
    default:
      return operation(OPERATIONS[node.typename], at, value(node.left), value(node.right));
  }
}

/** The positional arguments as a list, then the keywords as a mapping or `undefined`. */
function compileArguments(args: Arguments, level: Level): [string, string] {
  const value = (node: Expression): string => compileExpression(node, level);
  const positional = args.positional.map(value);
  if (args.star) positional.push(`...${operation('toList', args.star.colno, value(args.star))}`);
  const pairs = args.keywords.map(([name, node]) => `[${literal(name)},${value(node)}]`);
  let keywords = pairs.length > 0 || args.doubleStar ? `new Dict([${pairs.join()}])` : 'undefined';
  if (args.doubleStar) {
    keywords = operation('withKeywords', args.doubleStar.colno, keywords, value(args.doubleStar));
  }
  return [`[${positional.join()}]`, keywords];
}

function compileCall({ target, args, colno }: Fields<'Call'>, level: Level): string {
  const [name, callee] =
    target.typename === 'Attribute'
      ? ['callMethod', `${compileExpression(target.target, level)},${literal(target.name)}`]
      : ['call', compileExpression(target, level)];
  return level.settled(operation(name, colno, callee, ...compileArguments(args, level), 'F'));
}

function compileBuiltin(node: Fields<'Filter' | 'Test'>, level: Level): string {
  const { typename, name, colno } = node;
  const input = compileExpression(node.target, level);
  if (typename === 'Test' && name === 'escaped') return `(${input},${isMarkup(node.target)})`;
  if (['e', 'escape'].includes(name) && isMarkup(node.target)) return input;
  const waiting = typename === 'Filter' ? waitingFilters.get(name) : undefined;
  let builtin;
  try {
    builtin = waiting ?? (typename === 'Filter' ? findFilter(name) : findTest(name));
  } catch (error) {
    // A template may guard a filter that only some versions have.
    if (level.conditions === 0) throw level.unit.error(colno, messageOf(error));
    return operation('fail', colno, literal(messageOf(error)));
  }
  const args = compileArguments(node.args, level);
  const code = operation(level.unit.constant(builtin), colno, input, ...args, 'F');
  return waiting ? level.settled(code) : code;
}
