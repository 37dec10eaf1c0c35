import { isUtf8 } from 'node:buffer';
import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { isAbsolute, join, posix } from 'node:path';
import * as z from 'zod';
import { BrineError, unlessMissing } from '../../errors/error.ts';
import { render, shebangOf } from '../../render/render.ts';
import { matchesGlob } from '../../text/glob.ts';
import { compareText } from '../../values/compare.ts';
import { mergeInto } from '../../values/merge.ts';
import { str } from '../../values/repr.ts';
import { flag, scalarText } from '../../values/schemas.ts';
import { Dict, type Value } from '../../values/value.ts';
import type { Compilation } from '../compilation.ts';
import { Layer } from '../layer.ts';
import { dynamicEnvironment } from '../request.ts';
import type { Written } from '../trace.ts';
import { parseSettings, type ExternalPillar } from './external-pillar.ts';

const unsupported = z.array(z.unknown()).max(0, 'Brine does not support this option').optional();

const shape = {
  root_dir: scalarText,
  follow_dir_links: flag.default(false),
  debug: flag.default(false),
  keep_newline: z
    .union([z.array(scalarText), flag], 'expected True, False or a list of globs')
    .default(false),
  render_default: scalarText.optional(),
  renderer_blacklist: unsupported,
  renderer_whitelist: unsupported,
  template: flag.default(false),
};
type Settings = z.output<z.ZodObject<typeof shape>>;

const isFolder = (path: string): boolean =>
  unlessMissing(() => statSync(path))?.isDirectory() ?? false;

/** Reads one folder as a mapping: its folders are mappings, and its files their contents. */
class FolderReader {
  readonly #folders = new Map<Dict, string>();

  constructor(
    private readonly root: string,
    private readonly settings: Settings,
    private readonly compilation: Compilation,
  ) {}

  async read(): Promise<Written> {
    return {
      value: await this.#folder('.', []),
      placeOf: (mapping, key) => {
        const folder = this.#folders.get(mapping);
        return folder === undefined ? undefined : { file: join(folder, str(key)) };
      },
    };
  }

  async #folder(name: string, above: readonly string[]): Promise<Dict> {
    const folder = join(this.root, name);
    const real = realpathSync.native(folder);
    if (above.includes(real)) throw new BrineError(`the link ${folder} leads to a folder above it`);
    const mapping = new Dict();
    this.#folders.set(mapping, folder);
    const entries = readdirSync(folder, { withFileTypes: true });
    for (const entry of entries.sort((a, b) => compareText(a.name, b.name))) {
      const path = join(folder, entry.name);
      const kind = entry.isSymbolicLink() ? unlessMissing(() => statSync(path)) : entry;
      if (kind?.isFile()) mapping.set(entry.name, await this.#file(path, `${name}/${entry.name}`));
      else if (!kind?.isDirectory()) {
        this.compilation.warn({ file: path }, 'it is not a regular file, and is passed over');
      } else if (entry.isDirectory() || this.settings.follow_dir_links) {
        mapping.set(entry.name, await this.#folder(posix.join(name, entry.name), [...above, real]));
      } else mapping.set(entry.name, new Dict());
    }
    return mapping;
  }

  /** `name` is what `keep_newline` matches: `certs/site.pem`, or `./motd` at the top. */
  async #file(path: string, name: string): Promise<Value> {
    const { keep_newline, template, render_default } = this.settings;
    this.compilation.entering(path);
    const keeps = Array.isArray(keep_newline)
      ? keep_newline.some((glob) => matchesGlob(glob, name))
      : keep_newline;
    const whole = readFileSync(path);
    const bytes = !keeps && whole.at(-1) === 0x0a ? whole.subarray(0, -1) : whole;
    if (!isUtf8(bytes)) return bytes;
    const text = bytes.toString();
    if (!template || (render_default === undefined && !shebangOf(text))) return text;

    const { compilation } = this;
    const scope = compilation.scope(compilation.tree, dynamicEnvironment(compilation.request));
    const settings = { ...scope.settings, renderer: render_default ?? scope.settings.renderer };
    return (await render({ path, label: path, text }, { ...scope, settings }, {})).value;
  }
}

/** A relative `root_dir` lies in each root of the pillarenv. */
function rootsOf({ root_dir }: Settings, compilation: Compilation): string[] {
  if (isAbsolute(root_dir)) {
    if (!isFolder(root_dir)) throw new BrineError(`root_dir ${root_dir} is not a folder`);
    return [root_dir];
  }
  const { pillarenv } = compilation.request;
  if (pillarenv === null)
    throw new BrineError(`the relative root_dir ${root_dir} needs a pillarenv`);
  return compilation.tree.source.folders(pillarenv).map((folder) => join(folder, root_dir));
}

/** The folders of the minion's nodegroups, by name, and then its own. */
async function foldersOf(root: string, compilation: Compilation): Promise<string[]> {
  const folders: string[] = [];
  for (const group of Array.from(compilation.config.nodegroups.keys(), str).sort(compareText)) {
    const folder = join(root, 'nodegroups', group);
    if (isFolder(folder) && (await compilation.matches(group, 'nodegroup'))) folders.push(folder);
  }
  const own = join(root, 'hosts', compilation.id);
  return isFolder(own) ? [...folders, own] : folders;
}

export const fileTree: ExternalPillar = async (given, compilation) => {
  const settings = parseSettings(shape, given);
  if (settings.debug) compilation.warn({ file: 'file_tree' }, 'debug has no effect in Brine');
  const merged = compilation.emptyLayer();
  for (const root of rootsOf(settings, compilation)) {
    for (const file of await foldersOf(root, compilation)) {
      const written = await new FolderReader(file, settings, compilation).read();
      const origin = { kind: 'ext_pillar', name: 'file_tree', file, strategy: 'recurse' } as const;
      merged.absorb(Layer.of(written, origin, compilation.trace), mergeInto);
    }
  }
  return merged;
};
