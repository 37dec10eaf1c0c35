import { readdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { compilePattern } from '@brine/common/regex/pattern.ts';
import { globMatcher } from '@brine/common/text/glob.ts';
import { dict, type Dict } from '@brine/common/values/value.ts';
import { INOTIFY_BITS as BITS, type OptionsOf } from '../../define/beacons/options.ts';
import { MAX_WAITING_EVENTS, type OpenSource, type Source, type Trouble } from '../source.ts';
import { InotifyInstance } from './inotify-instance.ts';

const [OVERFLOW, DONT_FOLLOW, MASK_ADD, IS_DIR] = [0x4000, 0x200_0000, 0x2000_0000, 0x4000_0000];
const FOLDER_CHANGES = BITS.create | BITS.moved_to | BITS.moved_from;
/** As in Salt, these are told whatever the mask: a file that is replaced gives `IN_IGNORED` alone. */
const ALWAYS = BITS.ignored | BITS.unmount;

/** One path under `files`. */
interface Rule {
  readonly root: string;
  readonly mask: number;
  readonly recurse: boolean;
  readonly autoAdd: boolean;
  excludes(path: string): boolean;
  /** The watch of the root, while that exists. */
  watch?: number;
}

/** `folder` is the path that was watched, which may be a file. */
interface Change {
  readonly folder: string;
  readonly path: string;
  readonly mask: number;
}

function ruleOf([path, options]: OptionsOf<'inotify'>['files'][number]): Rule {
  const tests = options.exclude.map(({ text, isRegex }): ((path: string) => boolean) => {
    const pattern = isRegex && compilePattern(text);
    if (pattern) return (each) => pattern.search(each) !== undefined;
    return text.includes('*') ? globMatcher(text) : (each) => each.startsWith(text);
  });
  return {
    root: resolve(path),
    mask: options.mask.reduce((mask, name) => mask | BITS[name], 0),
    recurse: options.recurse,
    autoAdd: options.auto_add,
    excludes: (each) => tests.some((test) => test(each)),
  };
}

const followsFolders = ({ recurse, autoAdd }: Rule): boolean => recurse || autoAdd;

const kernelMask = (rule: Rule, more = 0): number =>
  (rule.mask | MASK_ADD | more | (followsFolders(rule) ? FOLDER_CHANGES : 0)) >>> 0;

function eventOf({ folder, path, mask }: Change): Dict {
  const [name = ''] = Object.entries(BITS).find(([, bit]) => mask & bit) ?? [];
  const change = `IN_${name.toUpperCase()}${mask & IS_DIR ? '|IN_ISDIR' : ''}`;
  return dict({ tag: folder, path, change });
}

class Watcher implements Source {
  readonly #rules: Rule[];
  readonly #watches = new Map<number, { folder: string; rule: Rule }>();
  #heard: Change[] = [];
  /** By a number, or with `coalesce` by what they say. */
  readonly #kept = new Map<string | number, Change>();

  constructor(
    private readonly options: OptionsOf<'inotify'>,
    private readonly kernel: InotifyInstance,
    private readonly trouble: Trouble,
  ) {
    this.#rules = options.files.map(ruleOf);
  }

  /** Gives whether the folder is now watched. One that has gone is no fault. */
  #note(watch: number | string | undefined, folder: string, rule: Rule): watch is number {
    if (typeof watch === 'number') this.#watches.set(watch, { folder, rule });
    else if (watch === 'ENOSPC')
      this.trouble.fault(`not all of ${rule.root} is watched: raise fs.inotify.max_user_watches`);
    else if (watch !== 'ENOENT' && watch !== 'ENOTDIR')
      this.trouble.fault(`${folder} cannot be watched: ${watch}`);
    return typeof watch === 'number';
  }

  #hear(rule: Rule, change: Change): void {
    if (change.mask & (rule.mask | ALWAYS) && !rule.excludes(change.path)) this.#heard.push(change);
  }

  /** What a folder that `isNew` holds was made before it had a watch, and is told as created. */
  async #watchFolders(paths: string[], rule: Rule, isNew: boolean): Promise<void> {
    const folders = paths.filter(
      (path) => !rule.excludes(path) && !this.#rules.some(({ root }) => root === path),
    );
    if (folders.length === 0) return;
    const mask = kernelMask(rule, BITS.onlydir | DONT_FOLLOW);
    const watches = await this.kernel.add(folders.map((folder) => [folder, mask]));
    const watched = folders.filter((folder, at) => this.#note(watches[at], folder, rule));
    await this.#watchWithin(watched, rule, isNew);
  }

  async #watchWithin(folders: string[], rule: Rule, isNew: boolean): Promise<void> {
    const inner: string[] = [];
    for (const folder of folders) {
      // It may be a file, or have gone.
      for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
        const path = join(folder, entry.name);
        if (entry.isDirectory()) inner.push(path);
        const mask = BITS.create | (entry.isDirectory() ? IS_DIR : 0);
        if (isNew) this.#hear(rule, { folder, path, mask });
      }
    }
    await this.#watchFolders(inner, rule, isNew);
  }

  /** A watch stays with a folder that is moved, and would go on telling of its old path. */
  async #forget(top: string, rule: Rule): Promise<void> {
    const moved = [...this.#watches]
      .filter(([, each]) => each.rule === rule && `${each.folder}/`.startsWith(`${top}/`))
      .map(([watch]) => watch)
      .filter((watch) => watch !== rule.watch);
    for (const watch of moved) this.#watches.delete(watch);
    await this.kernel.remove(moved);
  }

  /** Watches each root that has appeared, or that is now another file. */
  async watchRoots(): Promise<void> {
    const watches = await this.kernel.add(this.#rules.map((rule) => [rule.root, kernelMask(rule)]));
    for (const [at, rule] of this.#rules.entries()) {
      const watch = watches[at];
      if (watch === rule.watch) continue;
      const twin = this.#rules[watches.indexOf(watch ?? '')];
      if (typeof watch === 'number' && twin && twin !== rule)
        this.trouble.fault(`${twin.root} is the same file as ${rule.root}, which gets its events`);
      if (rule.watch !== undefined) {
        await this.#forget(rule.root, rule);
        await this.kernel.remove([rule.watch]);
      }
      rule.watch = this.#note(watch, rule.root, rule) ? watch : undefined;
      if (rule.watch !== undefined && rule.recurse)
        await this.#watchWithin([rule.root], rule, false);
    }
  }

  async #read(): Promise<void> {
    for (const [watch, mask, name] of await this.kernel.read()) {
      if (mask & OVERFLOW) await this.#onOverflow();
      const { folder, rule } = this.#watches.get(watch) ?? {};
      if (folder === undefined || !rule) continue;
      const path = join(folder, name);
      this.#hear(rule, { folder, path, mask });
      if (mask & BITS.ignored) this.#watches.delete(watch);
      if (!(mask & IS_DIR) || !followsFolders(rule)) continue;
      if (mask & BITS.moved_from) await this.#forget(path, rule);
      if (mask & BITS.moved_to) await this.#watchFolders([path], rule, false);
      if (mask & BITS.create && rule.autoAdd) await this.#watchFolders([path], rule, true);
    }
  }

  /** The kernel does not say how many it dropped, and new folders may have been among them. */
  async #onOverflow(): Promise<void> {
    this.trouble.lost(1);
    for (const rule of this.#rules.filter(({ recurse, autoAdd }) => recurse && autoAdd))
      await this.#watchWithin([rule.root], rule, false);
  }

  async gather(isWanted: () => boolean): Promise<void> {
    await this.#read();
    await this.watchRoots();
    const heard = this.#heard;
    this.#heard = [];
    for (const change of isWanted() ? heard : []) {
      const key = this.options.coalesce ? `${change.mask} ${change.path}` : this.#kept.size;
      if (this.#kept.size < MAX_WAITING_EVENTS) this.#kept.set(key, change);
      else if (!this.#kept.has(key)) this.trouble.lost(1);
    }
  }

  async poll(): Promise<Dict[]> {
    const events = Array.from(this.#kept.values(), eventOf);
    this.#kept.clear();
    return events;
  }

  close(): Promise<void> {
    return this.kernel.stop();
  }
}

export const open: OpenSource<'inotify'> = async (options, context, trouble) => {
  const kernel = new InotifyInstance(context);
  await kernel.start();
  const watcher = new Watcher(options, kernel, trouble);
  await watcher.watchRoots();
  return watcher;
};
