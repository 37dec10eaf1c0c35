import type { Place } from '@brine/common/errors/source-error.ts';
import type { Rendered } from '@brine/common/template/scope.ts';
import { repr, str } from '@brine/common/values/repr.ts';
import { Dict, truthy, typeName, type Value } from '@brine/common/values/value.ts';
import { REFERRING } from '../keywords.ts';
import { referenceFault } from '../order/reference.ts';
import { emptyHigh, type Declaration, type High, type Origin } from './declaration.ts';
import { indentationHint } from './misplaced.ts';

export interface Include {
  readonly name: string;
  readonly saltenv: string;
  readonly place: Place;
}

export interface ParsedSls extends High {
  readonly includes: Include[];
}

class SlsParser {
  readonly parsed: ParsedSls = { ...emptyHigh(), includes: [] };

  constructor(
    private readonly rendered: Rendered,
    private readonly origin: Origin,
  ) {}

  #fault(message: string, place: Place): void {
    this.parsed.problems.push({ message, place });
  }

  parse(): void {
    const { value: top } = this.rendered;
    const { sls, place: file } = this.origin;
    if (!truthy(top)) return;
    if (!(top instanceof Dict)) {
      return this.#fault(`SLS ${sls} does not render to a dictionary`, file);
    }
    for (const [key, body] of top) {
      const place = this.rendered.placeOf(top, key) ?? file;
      if (key === 'include') this.#includes(body, place);
      else if (key === 'exclude') this.#excludes(body, place);
      else if (key === 'extend') this.#extensions(body, place);
      else this.parsed.declarations.push(...this.#id(key, body, place));
    }
  }

  #includes(body: Value, place: Place): void {
    const { sls, saltenv } = this.origin;
    if (!Array.isArray(body)) {
      return this.#fault(`Include Declaration in SLS ${sls} is not formed as a list`, place);
    }
    for (const item of body) {
      for (const [environment, name] of item instanceof Dict ? item : [[saltenv, item] as const]) {
        if (typeof name === 'object') {
          this.#fault(`The include ${repr(item)} in SLS ${sls} is not the name of an SLS`, place);
        } else this.parsed.includes.push({ name: str(name), saltenv: str(environment), place });
      }
    }
  }

  #excludes(body: Value, place: Place): void {
    if (Array.isArray(body)) this.parsed.excludes.push(...body);
    else {
      this.#fault(`Exclude Declaration in SLS ${this.origin.sls} is not formed as a list`, place);
    }
  }

  #extensions(body: Value, place: Place): void {
    if (!(body instanceof Dict)) {
      return this.#fault(`Extension value in SLS '${this.origin.sls}' is not a dictionary`, place);
    }
    for (const [id, changes] of body) {
      const modules = this.#id(id, changes, this.rendered.placeOf(body, id) ?? place);
      if (modules.length > 0) this.parsed.extensions.push(modules);
    }
  }

  #id(id: Value, given: Value, place: Place): Declaration[] {
    const { sls } = this.origin;
    if (typeof id !== 'string') {
      const what = `ID '${str(id)}' in SLS '${sls}' is not formed as a string`;
      this.#fault(`${what}, but is a ${typeName(id)}. It may need to be quoted.`, place);
      return [];
    }
    if (id.startsWith('__')) return [];
    const body = typeof given === 'string' && given.includes('.') ? new Dict([[given, []]]) : given;
    if (!(body instanceof Dict)) {
      this.#fault(`ID ${id} in SLS ${sls} is not a dictionary${indentationHint(id)}`, place);
      return [];
    }
    const modules = new Map<string, Declaration>();
    // Within an ID, Salt runs the modules written without their function first.
    const isDotted = ([key]: [Value, Value]): number => Number(str(key).includes('.'));
    for (const [key, items] of [...body].sort((a, b) => isDotted(a) - isDotted(b))) {
      if (str(key).startsWith('__')) continue;
      const declaration = this.#module(id, str(key), items, place);
      if (!declaration) continue;
      if (modules.has(declaration.module)) {
        const what = 'contains multiple state declarations of the same type';
        this.#fault(`ID '${id}' in SLS '${sls}' ${what}`, place);
      } else modules.set(declaration.module, declaration);
    }
    return [...modules.values()];
  }

  #module(id: string, key: string, items: Value, place: Place): Declaration | undefined {
    const { sls, saltenv } = this.origin;
    if (!Array.isArray(items)) {
      const message =
        items === null
          ? `ID '${id}' in SLS '${sls}' contains a short declaration (${key}) with a trailing colon. When not passing any arguments to a state, the colon must be omitted.`
          : `State '${id}' in SLS '${sls}' is not formed as a list${indentationHint(key)}`;
      this.#fault(message, place);
      return undefined;
    }
    const [module = '', fun] = key.split('.');
    const written = fun === undefined ? [...items] : [...items, fun];
    const declaration: Declaration = {
      sls,
      saltenv,
      place,
      id,
      module,
      fun: undefined,
      args: [],
      written,
      warnings: [],
    };
    for (const item of written) {
      if (typeof item === 'string') this.#function(declaration, item);
      else if (item instanceof Dict) this.#arguments(declaration, item);
      else if (truthy(item)) {
        declaration.warnings.push({ message: `${repr(item)} is not an argument`, place });
      }
    }
    return declaration;
  }

  #function(declaration: Declaration, fun: string): void {
    const { id, module, sls, place } = declaration;
    if (fun.trim().includes(' ')) {
      const hint = `perhaps this is an argument that is missing a ":"`;
      this.#fault(
        `The function "${fun}" in state "${id}" in SLS "${sls}" has whitespace, a function with whitespace is not supported, ${hint}`,
        place,
      );
    } else if (declaration.fun === undefined) declaration.fun = fun;
    else this.#fault(`Too many functions declared in state '${module}' in SLS '${sls}'`, place);
  }

  #arguments(declaration: Declaration, item: Dict): void {
    const where = `in state '${declaration.id}' in SLS '${declaration.sls}'`;
    for (const [name, value] of item) {
      const key = str(name);
      const place = this.rendered.placeOf(item, name) ?? declaration.place;
      if (key === 'names' && !Array.isArray(value)) {
        this.#fault(`The 'names' argument ${where} needs to be formed as a list`, place);
      }
      const fault = REFERRING.has(key) && referenceFault(key, value, where);
      if (fault) this.#fault(fault, place);
      // Requisite lists grow later, and a YAML alias may share one between states.
      const own = REFERRING.has(key) && Array.isArray(value) ? [...value] : value;
      declaration.args.push({ key, value: own, place });
    }
  }
}

/** Reads the declarations out of one rendered SLS, and checks their form. */
export function parseSls(rendered: Rendered, origin: Origin): ParsedSls {
  const parser = new SlsParser(rendered, origin);
  parser.parse();
  return parser.parsed;
}
