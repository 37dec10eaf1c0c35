import { resolve } from 'node:path';
import { BrineError } from '@brine/common/errors/error.ts';
import { remembered } from '@brine/common/values/remember.ts';
import type { Host } from '../host.ts';
import { Git, type GitOptions } from './git.ts';
import { isSecret, StandIns } from './stand-ins.ts';

/** A repository's own config, or a user's global one. */
export class GitConfig {
  private constructor(
    private readonly git: Git,
    private readonly command: readonly string[],
  ) {}

  static async open(
    host: Host,
    repo: string | undefined,
    options: GitOptions & { global: boolean },
  ): Promise<GitConfig> {
    const folder = options.global ? '/' : repo;
    if (!folder)
      throw new BrineError("Non-global config options require the 'repo' argument to be set");
    return new GitConfig(await Git.open(host, folder, options), [
      'config',
      options.global ? '--global' : '--local',
    ]);
  }

  async #query(...query: string[]): Promise<string[]> {
    const args = [...this.command, '--null', ...query];
    const result = await this.git.attempt(args);
    return result.retcode === 1 && !result.stderr
      ? []
      : Git.outputOf(result, args).split('\0').slice(0, -1);
  }

  async values(key: string): Promise<string[]> {
    if (!isSecret(key)) return this.#query('--get-all', '--', key);
    // git lists the first and the last part of a key in lower case.
    const listed = key.replace(/^[^.]*|[^.]*$/g, (part) => part.toLowerCase());
    return (await this.matching('.')).get(listed) ?? [];
  }

  async matching(keyPattern: string, valuePattern?: string): Promise<Map<string, string[]>> {
    const found = new Map<string, string[]>();
    const patterns = valuePattern ? [keyPattern, valuePattern] : [keyPattern];
    for (const entry of await this.#query('--get-regexp', '--', ...patterns)) {
      const [key = '', ...lines] = entry.split('\n');
      remembered(found, key, () => []).push(lines.join('\n'));
    }
    return found;
  }

  /** The config file's path. A global file is found by its entries, so an empty one is not. */
  async #path(): Promise<string | undefined> {
    if (this.command.includes('--local')) {
      return resolve(this.git.folder, await this.git.run('rev-parse', '--git-path', 'config'));
    }
    const origins = await this.#query('--show-origin', '--name-only', '--get-regexp', '.');
    return origins.at(-2)?.replace(/^file:/, '');
  }

  async #edit(standIns: StandIns, commands: readonly string[][]): Promise<void> {
    const known = standIns.any ? await this.#path() : undefined;
    if (known) await standIns.hide(known);
    try {
      for (const words of commands) await this.git.run(...this.command, ...words);
    } finally {
      const path = standIns.any ? (known ?? (await this.#path())) : undefined;
      if (path) await standIns.reveal(path);
    }
  }

  set(key: string, values: readonly string[]): Promise<void> {
    const standIns = new StandIns();
    const name = standIns.key(key);
    const commands = values.map((value, index) => [
      index === 0 ? '--replace-all' : '--add',
      '--',
      name,
      standIns.value(value),
    ]);
    return this.#edit(standIns, commands);
  }

  unset(key: string, valuePattern?: string): Promise<void> {
    const standIns = new StandIns();
    const words = ['--unset-all', '--', standIns.key(key), ...(valuePattern ? [valuePattern] : [])];
    return this.#edit(standIns, [words]);
  }
}
