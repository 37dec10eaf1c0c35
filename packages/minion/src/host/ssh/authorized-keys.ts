import { resolve } from 'node:path';
import { BrineError } from '@brine/common/errors/error.ts';
import { isWithin } from '@brine/common/files/is-within.ts';
import { findUser, type User } from '../accounts/lookup.ts';
import { readUserFile, writeUserFile } from '../accounts/user-file.ts';
import { fromRaw, toRaw } from '../files/edit/text-file.ts';
import { isFolder } from '../files/status.ts';
import { LineFile } from '../line-file.ts';
import { checkedKey, formatKey, parseKey, type Key } from './key.ts';

/** What setting a key does, in the words of `ssh.check_key`. */
export type KeyStatus = 'add' | 'update' | 'exists';

/** `config` is as sshd's `AuthorizedKeysFile`. */
function pathFor({ name, home }: User, config: string): string {
  const tokens = new Map([
    ['%%', '%'],
    ['%u', name],
    ['%h', home],
  ]);
  const expanded = config.replace(/%.?/g, (token) => {
    const text = tokens.get(token);
    if (text !== undefined) return text;
    throw new BrineError(`AuthorizedKeysFile path: unknown token character "${token}"`);
  });
  return resolve('/', home, expanded);
}

const keyIn = (raw: string): Key | undefined => parseKey(fromRaw(raw));
const spelling = (key: Key): string =>
  formatKey({ ...key, comment: key.comment.replace(/\s+/g, ' ') });

export class KeyFile extends LineFile {
  keys(): Key[] {
    return this.lines.map(keyIn).filter((key) => key !== undefined);
  }
}

/** A user's `authorized_keys`, empty if they are yet to be added. Edits are in memory until `save`. */
export class AuthorizedKeys extends KeyFile {
  private constructor(private readonly place?: { readonly user: User; readonly path: string }) {
    super((place && readUserFile(place.user, place.path)) ?? Buffer.alloc(0));
  }

  static async open(name: string, config: string): Promise<AuthorizedKeys> {
    const user = await findUser(name);
    return new AuthorizedKeys(user && { user, path: pathFor(user, config) });
  }

  /** Updates every line of the key, since a copy without the options would bypass them. */
  set(given: Key): KeyStatus {
    const key = checkedKey(given);
    const line = toRaw(formatKey(key));
    let status: KeyStatus = 'add';
    for (const [index, raw] of this.lines.entries()) {
      const current = raw.includes(key.key) ? keyIn(raw) : undefined;
      if (current?.key !== key.key) continue;
      if (spelling(current) !== spelling(key)) [this.lines[index], status] = [line, 'update'];
      else if (status === 'add') status = 'exists';
    }
    if (status === 'add') this.lines.push(line);
    return status;
  }

  /** Whether the key was there. */
  remove(key: string): boolean {
    const count = this.lines.length;
    this.lines = this.lines.filter((line) => !line.includes(key) || keyIn(line)?.key !== key);
    return this.lines.length < count;
  }

  async save(): Promise<void> {
    const { place } = this;
    if (!place || (isWithin(place.user.home, place.path) && !isFolder(place.user.home))) {
      throw new BrineError(
        'Failed to add the ssh key. Is the home directory available, and/or does the key file exist?',
      );
    }
    await writeUserFile(place.user, place.path, this.bytes());
  }
}
