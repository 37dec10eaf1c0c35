// Puts a call of `$ran(NUMBER)` at the start of each function and before each statement within one.
// No line is added, so stack traces stay true.
import { parseAst } from 'vitest/node';

const FUNCTION = /^(Arrow)?Function(Declaration|Expression)$/;
/** These do nothing where they stand, or hold statements that have their own probes. */
const INERT = /^(TS\w+|FunctionDeclaration|BlockStatement|EmptyStatement)$/;

/** The statements that `node` runs, and whether each stands alone, as after `if (a)`. */
function statementsOf({ type, body, consequent, alternate }) {
  if (type === 'BlockStatement') return [body, false];
  if (type === 'SwitchCase') return [consequent, false];
  if (type === 'IfStatement') return [alternate ? [consequent, alternate] : [consequent], true];
  return [/^(For|While|DoWhile)\w*Statement$/.test(type) ? [body] : [], true];
}

/**
 * Gives the source with probes, and adds `{file, line, kind, within}` for each to `probes`, where its
 * index is its number. `within` is the number of the enclosing function's probe.
 */
export function instrument(file, source, probes) {
  const insertions = [];
  const add = (kind, { start }, within) =>
    probes.push({ file, line: source.slice(0, start).split('\n').length, kind, within }) - 1;

  /** Gives the texts to put before and after each child of `node` that gets a probe. */
  function probeStatements(node, within) {
    const [statements, isAlone] = statementsOf(node);
    const probed = statements.filter(({ type }) => !INERT.test(type));
    return new Map(
      probed.map((statement) => {
        const call = `$ran(${add('statement', statement, within)});`;
        return [statement, isAlone ? [`{${call}`, '}'] : [call, '']];
      }),
    );
  }

  function visit(node, within) {
    const wrappers = probeStatements(node, within);
    if (FUNCTION.test(node.type)) {
      within = add('function', node, within);
      if (node.expression) wrappers.set(node.body, [`($ran(${within}), `, ')']);
      else insertions.push([node.body.start + 1, `$ran(${within});`]);
    }
    for (const child of Object.values(node).flat()) {
      if (typeof child?.type !== 'string') continue;
      const [before, after] = wrappers.get(child) ?? [];
      if (before) insertions.push([child.start, before]);
      visit(child, within);
      if (after) insertions.push([child.end, after]);
    }
  }

  visit(parseAst(source, { lang: 'ts' }));
  // The sort is stable, so those at one place stay in the order of their nesting.
  insertions.sort(([a], [b]) => a - b);
  const pieces = insertions.map(([at, text], i) => text + source.slice(at, insertions[i + 1]?.[0]));
  return source.slice(0, insertions[0]?.[0]) + pieces.join('');
}
