import type { MacroShape } from '../runtime/macro.ts';
import type { Body, Fields } from '../syntax/nodes.ts';
import { compileExpression } from './expressions.ts';
import type { Level } from './level.ts';
import { compileStatement } from './statements.ts';
import { literal } from './unit.ts';

/** A body as an expression whose value is the text that it prints. */
export function compileCapture(body: Body, outer: Level): string {
  const level = outer.innerRoutine();
  const code = `${compileStatement(body, level)}return F.render.captured(o);`;
  const capture = `(${level.asFunction('o', code)})(new Output())`;
  outer.unit.steps.set(body.colno, '');
  const placed = `(p=${body.colno},${capture})`;
  return level.routine.waits ? outer.settled(placed) : placed;
}

/** The function takes the output and the parameters' values, then `varargs`, `kwargs` and `caller`. */
export function compileMacro(node: Fields<'Macro'>, outer: Level): string {
  const level = outer.innerRoutine();
  const parameters = node.parameters.map(({ name }) => name);
  const given = parameters.map((name, i) => `${level.bind(name)}=a[${i}];`).join('');
  // Set before any default is worked out, since a default may name a later parameter.
  const missing = parameters.map(
    (name, i) => `if(a[${i}]===undefined)${level.bind(name)}=noArgument(${literal(name)},F);`,
  );
  const defaults = node.parameters.map(({ name, fallback }, i) =>
    fallback
      ? `if(a[${i}]===undefined)${level.bind(name)}=${compileExpression(fallback, level)};`
      : '',
  );
  const body = compileStatement(node.body, level);
  const takes = (name: string): boolean => level.expects(name) && !parameters.includes(name);
  const shape: MacroShape = {
    name: node.name,
    parameters,
    varargs: takes('varargs'),
    kwargs: takes('kwargs'),
    caller: takes('caller'),
  };
  const implied = (['varargs', 'kwargs', 'caller'] as const).map((name, i) =>
    shape[name] ? `${level.bind(name)}=a[${parameters.length + i}];` : '',
  );
  const code = [given, ...implied, ...missing, ...defaults, body].join('');
  return `new Macro(${level.unit.constant(shape)},${level.asFunction('o,a', code)})`;
}
