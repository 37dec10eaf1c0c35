import type { PrintedBy } from '../runtime/output.ts';
import type { Body, Expression, Fields, Statement, Target } from '../syntax/nodes.ts';
import { compileCondition, compileExpression, operation } from './expressions.ts';
import { Level } from './level.ts';
import { isMarkup } from './markup.ts';
import { literal } from './unit.ts';

const CODE_PER_FUNCTION = 20_000;

export function compileStatement(node: Statement, level: Level): string {
  const value = (child: Expression): string => compileExpression(child, level);
  const at = node.colno;
  switch (node.typename) {
    case 'NodeList':
      return compileSequence(node.children, level);
    case 'Output':
      return unlessExtending(
        node.children.map((part) => compilePrint(part, level)).join(''),
        level,
      );
    case 'If':
      return level.conditionally(() => {
        const test = compileCondition(node.cond, level);
        const body = compileStatement(node.body, level);
        return `if(${test}){${body}}${node.else_ ? `else{${compileStatement(node.else_, level)}}` : ''}`;
      });
    case 'For':
      return node.recursive ? compileRecursiveLoop(node, level) : compileLoop(node, level);
    case 'Break':
    case 'Continue': {
      const word = node.typename === 'Break' ? 'break' : 'continue';
      if (!level.inLoop) throw level.unit.error(at, `'${word}' is outside a loop`);
      level.routine.jumps += 1;
      return `${word};`;
    }
    case 'Set':
      return assign(node.target, value(node.value), level, (name, code) => {
        const variable = level.store(name);
        return `${variable}=${code};${level.isTop ? `F.export(${literal(name)},${variable});` : ''}`;
      });
    case 'Do':
      return `${value(node.value)};`;
    case 'With':
      return compileWith(node, level);
    case 'Autoescape': {
      const inner = level.inner();
      inner.escapes = level.unit.temporary();
      const enabled = `const ${inner.escapes}=${compileCondition(node.enabled, level)};`;
      return `{${enabled}${inner.enclose(compileStatement(node.body, inner))}}`;
    }
    case 'Import':
      return assignImport(node.name, value(node.module), level);
    case 'FromImport': {
      const module = level.unit.temporary();
      const code = `const ${module}=${value(node.module)};`;
      const names = node.names.map((entry) => {
        const member = operation('attribute', entry.at, module, literal(entry.name), 'F');
        return assignImport(entry.as, member, level);
      });
      return `{${code}${names.join('')}}`;
    }
    case 'Include': {
      level.unit.steps.set(at, 'included by');
      const locals = node.withContext ? level.locals() : 'undefined';
      const operands = ['F', 'o', value(node.template), locals, `${node.ignoreMissing}`];
      return `${level.settled(operation('include', at, ...operands))};`;
    }
    case 'Extends':
      if (!level.isTop) throw level.unit.error(at, "'extends' must be at the top level");
      level.unit.steps.set(at, 'extended by');
      level.mayExtend = true;
      return `${level.settled(operation('extend', at, 'F', value(node.template)))};`;
    case 'Block':
      return compileBlock(node, level);
  }
}

/** V8 compiles one huge function in quadratic time, so a long body becomes several. */
function compileSequence(statements: Statement[], level: Level): string {
  let [code, part, jumpsBefore] = ['', '', level.routine.jumps];
  for (const statement of statements) {
    part += `${compileStatement(statement, level)}\n`;
    if (part.length < CODE_PER_FUNCTION) continue;
    const mayJumpOut = level.inLoop && level.routine.jumps > jumpsBefore;
    code += mayJumpOut ? part : `${level.settled(`(async function(){${part}})()`)};`;
    [part, jumpsBefore] = ['', level.routine.jumps];
  }
  return code + part;
}

function unlessExtending(code: string, level: Level): string {
  return level.mayExtend ? `if(!F.parent){${code}}` : code;
}

function compilePrint(node: Fields<'Output'>['children'][number], level: Level): string {
  const { source } = level.unit;
  const isVerbatim = node.typename === 'TemplateData' && !node.value.includes('\r');
  const origin = level.unit.constant({ source, at: node.colno, isVerbatim } satisfies PrintedBy);
  if (node.typename === 'TemplateData')
    return `o.write(${level.unit.constant(node.value)},${origin},p=${node.colno});`;
  let code = compileExpression(node, level);
  const isMacroCall = node.typename === 'Call' && node.target.typename === 'Symbol';
  if (level.escapes && !isMacroCall && !isMarkup(node)) code = `escapeIf(${level.escapes},${code})`;
  return `${operation('print', node.colno, 'o', code, origin, 'F')};`;
}

function assign(
  target: Target,
  code: string,
  level: Level,
  toName = (name: string, value: string): string => `${level.bind(name)}=${value};`,
): string {
  if (target.typename === 'Symbol') return toName(target.value, code);
  if (target.typename === 'Field') {
    const namespace = compileExpression(target.namespace, level);
    return `${operation('setField', target.colno, namespace, literal(target.name), code)};`;
  }
  const items = level.unit.temporary();
  const unpacked = operation('unpack', target.colno, code, `${target.targets.length}`);
  const parts = target.targets.map((part, i) => assign(part, `${items}[${i}]`, level, toName));
  return `{const ${items}=${unpacked};${parts.join('')}}`;
}

function assignImport(name: string, code: string, level: Level): string {
  const variable = level.store(name);
  return `${variable}=${code};${level.isTop ? `F.keep(${literal(name)},${variable});` : ''}`;
}

function compileWith({ bindings, body }: Fields<'With'>, outer: Level): string {
  const level = outer.inner();
  const values = outer.unit.temporary();
  const computed = bindings.map(([, value]) => compileExpression(value, outer));
  const assigned = bindings.map(([target], i) => assign(target, `${values}[${i}]`, level));
  const code = level.enclose(assigned.join('') + compileStatement(body, level));
  return `{const ${values}=[${computed.join()}];${code}}`;
}

function compileLoopTest({ target, test }: Fields<'For'>, outer: Level): string {
  if (!test) return 'undefined';
  const level = outer.innerRoutine();
  const code = `${assign(target, 'a', level)}return ${compileCondition(test, level)};`;
  return level.asFunction('a', code);
}

function compileLoop(
  node: Fields<'For'>,
  outer: Level,
  items = compileExpression(node.items, outer),
  recursion = 'undefined',
): string {
  const [loop, isEmpty] = [outer.unit.temporary(), outer.unit.temporary()];
  const test = compileLoopTest(node, outer);
  const start = operation('new Loop', node.items.colno, items, test, recursion, 'F');
  const advance = `(p=${node.colno},${loop}.advance())`;
  outer.unit.steps.set(node.colno, '');
  const level = outer.inner();
  level.inLoop = true;
  const names = `${level.bind('loop')}=${loop};${assign(node.target, `${loop}.current`, level)}`;
  // As in Jinja, `else` runs unless some turn reached the end of the body.
  const turn = level.enclose(`${names}${compileStatement(node.body, level)}${isEmpty}=false;`);
  const otherwise = node.otherwise ? `if(${isEmpty})${compileScoped(node.otherwise, outer)}` : '';
  const more = node.test ? outer.settled(advance) : advance;
  return `{const ${loop}=${start};let ${isEmpty}=true;while(${more})${turn}${otherwise}}`;
}

function compileScoped(body: Body, outer: Level): string {
  const level = outer.inner();
  return level.enclose(compileStatement(body, level));
}

function compileRecursiveLoop(node: Fields<'For'>, outer: Level): string {
  const level = outer.innerRoutine();
  const run = outer.unit.temporary();
  const loop = level.asFunction('o,a,depth', compileLoop(node, level, 'a', `{run:${run},depth}`));
  const first = operation(run, node.colno, 'o', compileExpression(node.items, outer), '0');
  return unlessExtending(`{const ${run}=${loop};${outer.settled(first)};}`, outer);
}

function compileBlock(
  { name, body, scoped, required, colno }: Fields<'Block'>,
  outer: Level,
): string {
  const { unit } = outer;
  const level = new Level(unit);
  const code = level.asFunction('F,o', compileStatement(body, level));
  if (unit.blocks.has(name)) throw unit.error(colno, `the block '${name}' is defined twice`);
  unit.blocks.set(name, { code, required });
  unit.steps.set(colno, 'in the block at');
  const locals = scoped ? outer.locals() : '[]';
  const run = outer.settled(operation('runBlock', colno, 'F', 'o', literal(name), locals));
  return unlessExtending(`${run};`, outer);
}
