import { posix } from 'node:path';
import { BrineError } from '../../errors/error.ts';
import { didYouMean } from '../../errors/suggest.ts';
import { normalName } from '../../trees/normal-name.ts';
import { readSource } from '../../trees/sls.ts';
import type { Source } from '../../trees/source.ts';
import { folderOf } from '../path-variables.ts';
import type { Scope } from '../scope.ts';
import type { Template, TemplateFile } from './template.ts';

const RELATIVE = /^\.\.?\//;

/** Finds the files that one render imports, reading each once. */
export class Loader {
  readonly #templates = new Map<string, Template | undefined>();
  /** Salt starts a relative name from the folder of whichever file it loaded last. */
  #lastFolder: string | undefined;

  constructor(
    private readonly scope: Scope,
    private readonly compile: (source: Source) => Template,
  ) {}

  async find(name: string, importer: TemplateFile): Promise<TemplateFile | undefined> {
    if (!RELATIVE.test(name)) {
      const isNew = !this.#templates.has(name);
      const file = await this.#load(name, folderOf(name));
      if (file && isNew) this.#lastFolder = file.folder;
      return file;
    }
    const folders = [importer.folder, folderOf(importer.name), this.#lastFolder ?? importer.folder];
    for (const folder of new Set(folders)) {
      const file = await this.#load(posix.join(folder, name), folder);
      if (file) return file;
    }
    return undefined;
  }

  async notFound(names: readonly string[]): Promise<BrineError> {
    const { tree, saltenv } = this.scope;
    const hint = didYouMean(names[0] ?? '', (await tree.list(saltenv)).files);
    return new BrineError(
      `no template '${names.join("' or '")}' in environment '${saltenv}'${hint}`,
    );
  }

  async #load(name: string, folder: string): Promise<TemplateFile | undefined> {
    if (!this.#templates.has(name)) {
      const file = await this.scope.tree.find(this.scope.saltenv, normalName(name));
      this.#templates.set(name, file && this.compile(readSource(file)));
    }
    const template = this.#templates.get(name);
    return template && { template, name, folder };
  }
}
