import { BrineError } from '@brine/common/errors/error.ts';
import { formatPlace, type Place } from '@brine/common/errors/source-error.ts';
import { render } from '@brine/common/render/render.ts';
import type { Rendered } from '@brine/common/template/scope.ts';
import { expandSls, findSls, readSource } from '@brine/common/trees/sls.ts';
import type { TreeFile } from '@brine/common/trees/tree.ts';
import { dict } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { templateScope } from '../../define/template-scope.ts';
import type { Problem } from '../problem.ts';
import { argumentOf, emptyHigh, type Declaration, type High, type Origin } from './declaration.ts';
import { parseSls, type Include } from './parse-sls.ts';

/** SLS names or globs, by environment. */
export type Selection = ReadonlyMap<string, readonly string[]>;

const FIRST_AUTO_ORDER = 10_000;

const describeOrigin = ({ saltenv, sls, place }: Origin): string =>
  `SLS '${saltenv}:${sls}' (${formatPlace(place)})`;

/**
 * Each leading dot of an include drops one part of the including SLS's name. That is the name as it
 * was asked for, slashes and all, since `sls:` requisites spell it that way too.
 */
function fullName(include: string, from: string, file?: TreeFile): string | undefined {
  const rest = include.replace(/^\.+/, '');
  const dots = include.length - rest.length;
  if (dots === 0) return include;
  const isPackage = file?.name.endsWith('/init.sls') && !/[./]init$/.test(from);
  const parts = [...from.split('.'), ...(isPackage ? ['init'] : [])];
  return dots > parts.length
    ? undefined
    : [...parts.slice(0, -dots), rest].filter(Boolean).join('.');
}

/** Gathers SLS files and all that they include, each once. */
class Loader {
  readonly high = emptyHigh();
  readonly #seen = new Set<string>();
  readonly #ids = new Map<string, Origin>();
  #order = FIRST_AUTO_ORDER;

  constructor(private readonly context: Context) {}

  /** Gives the names that `pattern` stands for. */
  async load(saltenv: string, pattern: string, missing: Problem): Promise<readonly string[]> {
    const { tree } = this.context;
    const names = await expandSls(tree, saltenv, pattern);
    for (const sls of names) {
      if (this.#seen.has(`${saltenv}:${sls}`)) continue;
      this.#seen.add(`${saltenv}:${sls}`);
      const file = await findSls(tree, saltenv, sls);
      if (file) await this.#loadFile(file, saltenv, sls);
      else this.high.problems.push(missing);
    }
    return names;
  }

  async #loadFile(file: TreeFile, saltenv: string, sls: string): Promise<void> {
    let rendered: Rendered;
    try {
      rendered = await render(readSource(file), templateScope({ ...this.context, saltenv }), {
        sls,
        onText: (text) => this.context.log.trace?.(`Rendered ${file.label}:\n${text.trim()}`),
      });
    } catch (error) {
      if (!(error instanceof BrineError)) throw error;
      const message = `Rendering SLS '${saltenv}:${sls}' failed: ${error.message}`;
      this.high.problems.push({ message });
      return;
    }
    await this.add(rendered, { sls, saltenv, place: { file: file.label } }, file);
  }

  async add(rendered: Rendered, origin: Origin, file?: TreeFile): Promise<void> {
    const { declarations, extensions, excludes, problems, includes } = parseSls(rendered, origin);
    for (const problem of problems) this.high.problems.push(problem);
    for (const extension of extensions) this.high.extensions.push(extension);
    this.high.excludes.push(...excludes);
    this.#declare(declarations);
    const included: string[] = [];
    for (const include of includes) included.push(...(await this.#include(include, origin, file)));
    this.high.files.set(origin.sls, { bare: declarations.length === 0, includes: included });
    // What a file includes runs before its own states.
    if (this.context.config.state_auto_order) this.#number(declarations);
  }

  #declare(declarations: readonly Declaration[]): void {
    const ids = new Map(declarations.map((declaration) => [declaration.id, declaration]));
    for (const [id, later] of ids) {
      const earlier = this.#ids.get(id);
      if (!earlier) {
        this.#ids.set(id, later);
        continue;
      }
      ids.delete(id);
      this.high.problems.push({
        message: `Detected conflicting IDs, SLS IDs need to be globally unique.\n    The conflicting ID is '${id}' and is found in ${describeOrigin(earlier)} and ${describeOrigin(later)}`,
      });
    }
    for (const each of declarations) if (ids.has(each.id)) this.high.declarations.push(each);
  }

  async #include(
    { name, saltenv, place }: Include,
    from: Origin,
    file?: TreeFile,
  ): Promise<readonly string[]> {
    const sls = fullName(name, from.sls, file);
    if (sls === undefined) {
      const message = `Attempted relative include of '${name}' within SLS '${from.saltenv}:${from.sls}' goes beyond top level package`;
      this.high.problems.push({ message, place });
      return [];
    }
    const message = `Specified SLS ${sls} in saltenv ${saltenv} is not available on the salt master or through a configured fileserver`;
    return this.load(saltenv, sls, { message, place });
  }

  #number(declarations: readonly Declaration[]): void {
    for (const declaration of declarations) {
      if (argumentOf(declaration, 'order')) continue;
      const order = this.#order++;
      declaration.args.push({ key: 'order', value: order, place: declaration.place });
      declaration.written.push(dict({ order }));
    }
  }
}

/** `listedAt` gives the place in a top file of each `ENVIRONMENT:SLS`. */
export async function loadSelection(
  context: Context,
  selection: Selection,
  listedAt?: ReadonlyMap<string, Place>,
): Promise<High> {
  const loader = new Loader(context);
  for (const [saltenv, patterns] of selection) {
    for (const pattern of patterns) {
      const message = `No matching sls found for '${pattern}' in env '${saltenv}'`;
      await loader.load(saltenv, pattern, {
        message,
        place: listedAt?.get(`${saltenv}:${pattern}`),
      });
    }
  }
  return loader.high;
}

export function loadSls(context: Context, patterns: readonly string[]): Promise<High> {
  return loadSelection(context, new Map([[context.saltenv, patterns]]));
}

/** Declarations that are not a file of the tree, with whatever they include. */
export async function loadRendered(
  context: Context,
  rendered: Rendered,
  label: string,
): Promise<High> {
  const loader = new Loader(context);
  await loader.add(rendered, { sls: '', saltenv: context.saltenv, place: { file: label } });
  return loader.high;
}
