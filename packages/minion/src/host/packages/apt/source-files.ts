import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { BrineError, failureOf } from '@brine/common/errors/error.ts';
import { scratchFolder } from '@brine/common/process/full-disk.ts';
import { fromRaw, toRaw } from '../../files/edit/text-file.ts';
import { makeFolders, withPrivateFolder } from '../../files/folders.ts';
import { isFile } from '../../files/status.ts';
import { StoredLineFile } from '../../line-file.ts';
import type { PackagePrograms } from '../programs.ts';
import { pathsIn } from '../stamp.ts';
import { formatSource, parseSource, type Source } from './source.ts';
import { formatStanzas, parseStanza } from './stanza.ts';

export const SOURCES_LIST = '/etc/apt/sources.list';
export const SOURCES_FOLDER = '/etc/apt/sources.list.d';

export interface FiledSource extends Source {
  readonly file: string;
}

export const isDeb822 = (path: string): boolean => path.endsWith('.sources');

const isReadByApt = (path: string): boolean =>
  path === SOURCES_LIST ||
  (dirname(path) === SOURCES_FOLDER && /^(?!\.)[\w.:-]+\.(list|sources)$/.test(basename(path)));

/** Maps an entry to its replacements. Returning just the entry itself keeps its text. */
export type SourceEdit = (source: FiledSource) => readonly Source[];

/** A line, a stanza, or what lies between them. */
interface Block {
  readonly lines: readonly string[];
  readonly sources: readonly FiledSource[];
}

/** A file of sources in either style. */
class SourceFile extends StoredLineFile {
  #blocks = this.#parse(this.lines);
  isEdited = false;

  #parse(lines: readonly string[]): Block[] {
    const filed = (source: Source): FiledSource => ({ ...source, file: this.path });
    if (!isDeb822(this.path)) {
      return lines.map((raw) => ({
        lines: [raw],
        sources: [parseSource(fromRaw(raw)) ?? []].flat().map(filed),
      }));
    }
    const runs: string[][] = [];
    // To apt, a line of spaces does not end a stanza.
    const isGap = (line?: string): boolean => /^\r?$/.test(line ?? '');
    for (const [index, line] of lines.entries()) {
      if (isGap(line) || isGap(lines[index - 1])) runs.push([]);
      runs.at(-1)?.push(line);
    }
    return runs.map((run) => ({ lines: run, sources: parseStanza(run).map(filed) }));
  }

  #format(sources: readonly Source[], model: readonly string[]): Block[] {
    return this.#parse(
      isDeb822(this.path) ? formatStanzas(sources, model) : sources.map(formatSource).map(toRaw),
    );
  }

  #set(blocks: Block[]): void {
    const old = this.#blocks;
    if (blocks.length === old.length && blocks.every((block, i) => block === old[i])) return;
    this.#blocks = blocks;
    this.lines = blocks.flatMap(({ lines }) => lines);
    this.isEdited = true;
  }

  sources(): FiledSource[] {
    return this.#blocks.flatMap(({ sources }) => sources);
  }

  rewrite(edit: SourceEdit): void {
    const blocks = this.#blocks.flatMap((block) => {
      const edited = block.sources.flatMap(edit);
      const isKept =
        edited.length === block.sources.length &&
        edited.every((source, index) => source === block.sources[index]);
      return isKept ? [block] : this.#format(edited, block.lines);
    });
    this.#set(blocks);
  }

  add(source: Source): void {
    const gap = isDeb822(this.path) && this.lines.at(-1) ? this.#parse(['']) : [];
    this.#set([...this.#blocks, ...gap, ...this.#format([source], [])]);
  }

  /** Removes the text that is neither an entry nor a comment. */
  dropMalformed(): void {
    const blocks = this.#blocks.filter(
      ({ lines, sources }) => sources.length > 0 || lines.every((line) => /^\s*(#|$)/.test(line)),
    );
    this.#set(blocks);
  }

  /** A file in sources.list.d is deleted when its last entry is removed. */
  override async save(): Promise<void> {
    if (this.path !== SOURCES_LIST && this.sources().length === 0) {
      return rmSync(this.path, { force: true });
    }
    makeFolders(dirname(this.path), { mode: 0o755 });
    await super.save();
  }
}

/** All of apt's sources, in the order that it reads them. Edits are in memory until `save`. */
export class SourceFiles {
  readonly #files = new Map(
    [SOURCES_LIST, ...pathsIn(SOURCES_FOLDER)]
      .filter((path) => isReadByApt(path) && isFile(path))
      .map((path) => [path, new SourceFile(path)]),
  );

  sources(): FiledSource[] {
    return [...this.#files.values()].flatMap((file) => file.sources());
  }

  file(path: string): SourceFile {
    if (!isReadByApt(path)) {
      throw new BrineError(
        `file: apt reads only ${SOURCES_LIST}, and the *.list and *.sources of ${SOURCES_FOLDER} whose names have only letters, digits and '_.:-'`,
      );
    }
    const file = this.#files.get(path) ?? new SourceFile(path);
    this.#files.set(path, file);
    return file;
  }

  rewrite(edit: SourceEdit): void {
    for (const file of this.#files.values()) file.rewrite(edit);
  }

  edited(): string[] {
    return [...this.#files.values()].filter(({ isEdited }) => isEdited).map(({ path }) => path);
  }

  /** apt's error for a temporary copy of these sources, if it has one. */
  #fault(programs: PackagePrograms): Promise<string | undefined> {
    return withPrivateFolder(scratchFolder(), async (root) => {
      mkdirSync(join(root, SOURCES_FOLDER), { recursive: true });
      for (const [path, file] of this.#files) writeFileSync(join(root, path), file.bytes());
      const places = [`SourceList=${root}${SOURCES_LIST}`, `SourceParts=${root}${SOURCES_FOLDER}`];
      const flags = places.flatMap((place) => ['-o', `Dir::Etc::${place}`]);
      const reading = programs.ask(['apt-get', ...flags, 'indextargets', '--no-release-info']);
      const said = (await failureOf(reading))?.replaceAll(root, '');
      return said && [...new Set(said.split('\n'))].join('\n');
    });
  }

  /** Refuses edits after which apt could not read its sources, and so would do nothing at all. */
  async check(programs: PackagePrograms): Promise<void> {
    const fault = await this.#fault(programs);
    // An error that the sources already had is allowed: a later state may fix it.
    if (fault === undefined || fault === (await new SourceFiles().#fault(programs))) return;
    throw new BrineError(`apt could not read its sources with it, so none was changed:\n${fault}`);
  }

  async save(): Promise<void> {
    for (const path of this.edited()) await this.file(path).save();
  }
}
