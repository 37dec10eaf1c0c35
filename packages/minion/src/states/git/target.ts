import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { BrineError } from '@brine/common/errors/error.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import type { Context } from '../../define/context.ts';
import { removePath } from '../../host/files/folders.ts';
import { isFile, isFolder } from '../../host/files/status.ts';
import { parseAddress, withoutSecrets, type Address } from '../../host/git/address.ts';
import { Git, gitFolder, gitWord, networkParameters } from '../../host/git/git.ts';
import { checkTopLevel } from '../../host/git/repository.ts';
import { maskCredentials } from '../../host/network/web-address.ts';
import { fetcher } from '../../sources/fetch.ts';
import { explained, type Steps } from './steps.ts';

export const targetParameters = {
  name: gitWord.describe(
    'The address of the repository to clone, such as `https://example.org/app.git`.',
  ),
  target: gitFolder.describe('The absolute path of the clone on the minion.'),
  ...networkParameters,
};

export const hasContents = (folder: string): boolean =>
  isFolder(folder) && readdirSync(folder).length > 0;

export function emptyFolder(folder: string): void {
  if (join(folder, '/') === '/') throw new BrineError('Refusing to empty "/"');
  for (const name of readdirSync(folder)) removePath(join(folder, name));
}

/** A folder, and the repository that it should be a clone of. */
export class Target {
  private constructor(
    readonly git: Git,
    readonly address: Address,
    /** The address as results show it. */
    readonly label: string,
  ) {}

  static async open(context: Context, args: Arguments<typeof targetParameters>): Promise<Target> {
    if (isFile(args.target)) {
      throw new BrineError(`Target '${args.target}' exists and is a regular file, cannot proceed`);
    }
    const address = parseAddress(args.name, args);
    if (address.credentials) maskCredentials(args.name);
    return new Target(
      await Git.open(context, args.target, args, { address, fetch: fetcher(context) }),
      address,
      withoutSecrets(args.name),
    );
  }

  get path(): string {
    return this.git.folder;
  }

  /** What `changes` says of a new clone. */
  get arrow(): string {
    return `${this.label} => ${this.path}`;
  }

  async isRepository(bare = false): Promise<boolean> {
    if (!existsSync(join(this.path, bare ? 'refs' : '.git'))) return false;
    await checkTopLevel(this.git);
    return true;
  }

  /** Whether a clone will first empty the folder, and what a dry run says of it. */
  previewClone(force: boolean): { forced: boolean; would: string } {
    const { path, label } = this;
    if (force && isFolder(path)) {
      const would = `Target directory ${path} exists. Since force_clone=True, the contents of ${path} would be deleted, and ${label} would be cloned into this directory.`;
      return { forced: true, would };
    }
    if (!hasContents(path))
      return { forced: false, would: `Repository ${label} would be cloned to ${path}` };
    throw new BrineError(
      `Target '${path}' exists, is non-empty and is not a git repository. Set the 'force_clone' option to True to remove this directory's contents and proceed with cloning the remote repository`,
    );
  }

  async clone(
    steps: Steps,
    flags: readonly string[],
    { forced = false, note = '' } = {},
  ): Promise<void> {
    if (forced) {
      emptyFolder(this.path);
      steps.changes.set('forced clone', true);
    }
    await explained(
      'Clone failed: ',
      this.git.outside().connect('clone', ...flags, '--', this.address.url, this.path),
    );
    steps.done.push(`${this.label} cloned to ${this.path}${note}`);
  }
}
