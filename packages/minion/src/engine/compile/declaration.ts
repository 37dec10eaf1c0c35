import type { Place } from '@brine/common/errors/source-error.ts';
import { Dict, dict, type Value } from '@brine/common/values/value.ts';
import type { Problem } from '../problem.ts';

export interface Argument {
  readonly key: string;
  readonly value: Value;
  readonly place: Place;
}

/** Where a state was declared. `sls` is empty for one that came from no file. */
export interface Origin {
  readonly sls: string;
  readonly saltenv: string;
  readonly place: Place;
}

/** One state module under one ID. */
export interface Declaration extends Origin {
  readonly id: string;
  readonly module: string;
  fun: string | undefined;
  /** In the order written. A key may come twice. */
  args: Argument[];
  /** The list under the module's key, as `state.show_sls` gives it. */
  readonly written: Value[];
  readonly warnings: Problem[];
}

export interface SlsFile {
  /** Whether it declares no state of its own. */
  readonly bare: boolean;
  readonly includes: readonly string[];
}

/** What some SLS files declare, before `extend`, `exclude` and requisites are applied. */
export interface High {
  readonly declarations: Declaration[];
  /** One entry for each ID under an `extend`. */
  readonly extensions: Declaration[][];
  readonly excludes: Value[];
  readonly problems: Problem[];
  /** By SLS name. */
  readonly files: Map<string, SlsFile>;
}

export function emptyHigh(): High {
  return { declarations: [], extensions: [], excludes: [], problems: [], files: new Map() };
}

/** The argument that counts, which is the last of its name. */
export function argumentOf({ args }: Declaration, key: string): Argument | undefined {
  return args.findLast((argument) => argument.key === key);
}

/** Gives an argument a new value, or with `joins` adds to the list that it has. */
export function setArgument(declaration: Declaration, argument: Argument, joins = false): void {
  const earlier = argumentOf(declaration, argument.key);
  if (joins && Array.isArray(earlier?.value) && Array.isArray(argument.value)) {
    for (const item of argument.value) earlier.value.push(item);
    return;
  }
  declaration.args = [...declaration.args.filter(({ key }) => key !== argument.key), argument];
}

function byId(declarations: readonly Declaration[]): Dict {
  const shown = new Dict();
  for (const { id, module, written, sls, saltenv } of declarations) {
    const body = shown.get(id);
    if (body instanceof Dict) body.set(module, written);
    else shown.set(id, dict({ [module]: written, __sls__: sls, __env__: saltenv }));
  }
  return shown;
}

export function showHigh({ declarations, extensions, excludes }: High): Dict {
  const shown = byId(declarations);
  if (extensions.length > 0) shown.set('__extend__', extensions.map(byId));
  if (excludes.length > 0) shown.set('__exclude__', excludes);
  return shown;
}
