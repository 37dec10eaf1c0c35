import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { dirname, isAbsolute, resolve } from 'node:path';
import { BrineError } from '@brine/common/errors/error.ts';
import { hmac } from '@brine/common/text/digest.ts';
import { matchesGlob } from '@brine/common/text/glob.ts';
import { findUser, type User } from '../accounts/lookup.ts';
import { readUserFile, writeUserFile } from '../accounts/user-file.ts';
import { readForEdit, saveEdit } from '../files/edit/text-file.ts';
import { makeFolders } from '../files/folders.ts';
import { LineFile } from '../line-file.ts';

export interface HostKey {
  /** The line's first field: names and patterns with commas between them, or a hash. */
  readonly hostname: string;
  readonly enc: string;
  readonly key: string;
}

/** A line that starts with `@` gives an authority or a revoked key, not a key of the host's. */
export function parseHostKey(line: string): HostKey | undefined {
  const [, hostname, enc = '', key = ''] = /^\s*([^\s#@]\S*)\s+(\S+)\s+(\S+)/.exec(line) ?? [];
  return hostname === undefined ? undefined : { hostname, enc, key };
}

/** The name under which ssh looks a host up. */
export const hostLabel = (host: string, port?: number): string =>
  (port && port !== 22 ? `[${host}]:${port}` : host).toLowerCase();

export const hashed = (label: string, salt = randomBytes(20)): string =>
  `|1|${salt.toString('base64')}|${hmac('sha1', salt, label).toString('base64')}`;

function isLabel(name: string, label: string): boolean {
  if (!name.startsWith('|1|')) return name.toLowerCase() === label;
  return name === hashed(label, Buffer.from(name.split('|')[2] ?? '', 'base64'));
}

function covers({ hostname }: HostKey, label: string): boolean {
  // In ssh's patterns, a bracket is a literal character.
  const fits = (name: string): boolean =>
    isLabel(name, label) || matchesGlob(name.toLowerCase().replaceAll('[', '[[]'), label);
  const names = hostname.split(',');
  return names.some(fits) && !names.some((name) => name.startsWith('!') && fits(name.slice(1)));
}

export const defaultFile = (user?: string): string =>
  user ? '.ssh/known_hosts' : '/etc/ssh/ssh_known_hosts';

/** A `known_hosts` file, empty if its user is yet to be added. Edits are in memory until `save`. */
export class KnownHosts extends LineFile {
  private constructor(
    readonly path: string,
    private readonly userName?: string,
    private readonly user?: User,
  ) {
    const read = (): Buffer | undefined => {
      if (userName) return user && readUserFile(user, path);
      return existsSync(path) ? readForEdit(path) : undefined;
    };
    super(read() ?? Buffer.alloc(0));
  }

  static async open(name?: string, config = defaultFile(name)): Promise<KnownHosts> {
    if (!name && !isAbsolute(config)) {
      throw new BrineError('If not specifying a "user", specify an absolute "config".');
    }
    const user = name ? await findUser(name) : undefined;
    return new KnownHosts(resolve('/', user?.home ?? '', config), name, user);
  }

  /** The keys that ssh accepts for a host. */
  keysOf(label: string): HostKey[] {
    return this.lines.flatMap((line) => {
      const key = parseHostKey(line);
      return key && covers(key, label) ? [key] : [];
    });
  }

  /**
   * Takes the host off the lines that name it, for these types of key or all. The other hosts of a
   * line stay. Gives the numbers of those lines.
   */
  remove(label: string, types?: readonly string[]): number[] {
    const found: number[] = [];
    this.lines = this.lines.flatMap((line, index) => {
      const key = parseHostKey(line);
      if (!key || (types && !types.includes(key.enc))) return [line];
      const others = key.hostname
        .split(',')
        .filter((name) => !isLabel(name, label))
        .join(',');
      if (others === key.hostname) return [line];
      found.push(index + 1);
      return others ? [line.replace(key.hostname, () => others)] : [];
    });
    return found;
  }

  /** Replaces the host's stored keys of the same types. */
  replace(label: string, keys: readonly HostKey[]): void {
    this.remove(
      label,
      keys.map(({ enc }) => enc),
    );
    this.lines.push(...keys.map(({ hostname, enc, key }) => `${hostname} ${enc} ${key}`));
  }

  async save(): Promise<void> {
    if (this.user) return writeUserFile(this.user, this.path, this.bytes());
    if (this.userName) throw new BrineError(`User ${this.userName} does not exist`);
    makeFolders(dirname(this.path));
    return saveEdit(this.path, this.bytes());
  }
}
