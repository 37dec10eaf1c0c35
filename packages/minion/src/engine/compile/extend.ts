import { REFERRING } from '../keywords.ts';
import type { Problem } from '../problem.ts';
import { setArgument, type Declaration, type High } from './declaration.ts';
import type { Exclusion } from './exclude.ts';
import { Targets } from './targets.ts';

/** A `require_in` only holds its target back, so it is never dropped. Other `_in` forms may be overridden. */
const accumulates = (key: string): boolean =>
  key === 'require_in' || (REFERRING.has(key) && !/^use$|_in$/.test(key));

function extendDeclaration(target: Declaration, { fun, args, warnings }: Declaration): void {
  target.fun = fun ?? target.fun;
  target.warnings.push(...warnings);
  for (const argument of args) {
    if (argument.key === 'name') target.args = target.args.filter(({ key }) => key !== 'names');
    setArgument(target, argument, accumulates(argument.key));
  }
}

/** Applies each `extend` to the declarations, in place. */
export function applyExtensions(high: High, excluded: Exclusion): Problem[] {
  const { declarations, extensions } = high;
  if (extensions.length === 0) return [];
  const targets = new Targets(declarations);
  const added = new Map<string, Declaration>();
  const problems: Problem[] = [];
  for (const modules of extensions) {
    const [first] = modules;
    if (!first || excluded(first)) continue;
    const [named, ...others] = targets.find({ by: first.module, pattern: first.id, bare: false });
    const owner = targets.withId(first.id)[0] ?? (others.length === 0 ? named : undefined);
    if (!owner) {
      problems.push(targets.notFound(first.id, first));
      continue;
    }
    const { id, sls, saltenv } = owner;
    for (const extension of modules) {
      const key = `${extension.module}.${id}`;
      const target =
        targets.withId(id).find(({ module }) => module === extension.module) ?? added.get(key);
      if (target) extendDeclaration(target, extension);
      else added.set(key, { ...extension, id, sls, saltenv });
    }
  }
  for (const declaration of added.values()) declarations.push(declaration);
  return problems;
}
