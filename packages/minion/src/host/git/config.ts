import { BrineError } from '@brine/common/errors/error.ts';
import type { Context } from '../../api/context.ts';
import { Git, type GitOptions } from './git.ts';

/** A repository's own config, or a user's global one. */
export class GitConfig {
  private constructor(
    private readonly git: Git,
    private readonly command: readonly string[],
  ) {}

  static async open(
    context: Context,
    repo: string | undefined,
    options: GitOptions & { global: boolean },
  ): Promise<GitConfig> {
    const folder = options.global ? '/' : repo;
    if (!folder)
      throw new BrineError("Non-global config options require the 'repo' argument to be set");
    return new GitConfig(await Git.open(context, folder, options), [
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

  values(key: string): Promise<string[]> {
    return this.#query('--get-all', '--', key);
  }

  async matching(keyPattern: string, valuePattern?: string): Promise<Map<string, string[]>> {
    const found = new Map<string, string[]>();
    for (const entry of await this.#query(
      '--get-regexp',
      '--',
      keyPattern,
      ...(valuePattern ? [valuePattern] : []),
    )) {
      const [key = '', ...lines] = entry.split('\n');
      found.set(key, [...(found.get(key) ?? []), lines.join('\n')]);
    }
    return found;
  }

  async set(key: string, values: readonly string[]): Promise<void> {
    for (const [index, value] of values.entries()) {
      await this.git.run(
        ...this.command,
        index === 0 ? '--replace-all' : '--add',
        '--',
        key,
        value,
      );
    }
  }

  async unset(key: string, valuePattern?: string): Promise<void> {
    await this.git.run(
      ...this.command,
      '--unset-all',
      '--',
      key,
      ...(valuePattern ? [valuePattern] : []),
    );
  }
}
