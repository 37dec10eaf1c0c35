import {
  closeSync,
  constants,
  fchownSync,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  readlinkSync,
} from 'node:fs';
import { BrineError, unlessMissing } from '@brine/common/errors/error.ts';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { isWithin } from '@brine/common/files/is-within.ts';
import { entryAt, permissionsOf } from '../files/status.ts';
import type { User } from './lookup.ts';

const { O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK, O_RDONLY } = constants;
const MAX_LINKS = 40;
const MAX_BYTES = 16 * 2 ** 20;

const openFolder = (path: string): number => openSync(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);

/**
 * Resolves a path safely though its user may swap any part of it for a link. Each folder is held
 * open during the next step, and after a link that root does not own, the user must own the target.
 */
class Walk {
  #folder = openFolder('/');
  #links = 0;
  #followedUserLink = false;

  constructor(
    private readonly user: User,
    private readonly path: string,
  ) {}

  close(): void {
    closeSync(this.#folder);
  }

  /** Node has no openat(2). */
  #within(name: string): string {
    return `/proc/${readlinkSync('/proc/self')}/fd/${this.#folder}/${name}`;
  }

  #enter(path: string): void {
    const next = openFolder(path);
    closeSync(this.#folder);
    this.#folder = next;
  }

  checkOwner(descriptor = this.#folder): void {
    if (!this.#followedUserLink || fstatSync(descriptor).uid === this.user.uid) return;
    throw new BrineError(
      `A link on the way to ${this.path} leads to something that ${this.user.name} does not own`,
    );
  }

  #follow(link: string): string[] {
    const before = lstatSync(link);
    const target = readlinkSync(link);
    const after = lstatSync(link);
    this.#followedUserLink ||=
      before.uid !== 0 || before.ino !== after.ino || before.ctimeMs !== after.ctimeMs;
    if (++this.#links > MAX_LINKS)
      throw new BrineError(`Too many links on the way to ${this.path}`);
    if (target.startsWith('/')) this.#enter('/');
    return target.split('/').filter(Boolean);
  }

  /** Outside the home a folder may serve other users too, so it stays root's. */
  #make(folder: string): void {
    const inHome = isWithin(this.user.home, this.path);
    this.checkOwner();
    mkdirSync(folder, inHome ? 0o700 : 0o755);
    this.#enter(folder);
    if (inHome && process.geteuid?.() === 0) fchownSync(this.#folder, this.user.uid, this.user.gid);
  }

  /** A path to the file that contains no symbolic link. Undefined if a folder is missing. */
  reach(create: boolean): string | undefined {
    const steps = this.path.split('/').filter(Boolean);
    for (let step; (step = steps.shift()) !== undefined;) {
      const place = this.#within(step);
      const entry = entryAt(place);
      if (entry?.isSymbolicLink()) steps.unshift(...this.#follow(place));
      else if (steps.length === 0) return place;
      else if (entry) this.#enter(place);
      else if (create) this.#make(place);
      else return undefined;
    }
    throw new BrineError(`${this.path} is not a regular file`);
  }

  /** What `use` gives for the open file; undefined if there is none. */
  inspect<T>(place: string, use: (descriptor: number) => T): T | undefined {
    const descriptor = unlessMissing(() => openSync(place, O_RDONLY | O_NOFOLLOW | O_NONBLOCK));
    if (descriptor === undefined) return undefined;
    try {
      this.checkOwner(descriptor);
      const stats = fstatSync(descriptor);
      if (stats.isFile() && stats.size <= MAX_BYTES) return use(descriptor);
      throw new BrineError(`${this.path} is not a regular file of at most ${MAX_BYTES} bytes`);
    } finally {
      closeSync(descriptor);
    }
  }
}

export function readUserFile(user: User, path: string): Buffer | undefined {
  const walk = new Walk(user, path);
  try {
    const place = walk.reach(false);
    return place === undefined ? undefined : walk.inspect(place, (file) => readFileSync(file));
  } finally {
    walk.close();
  }
}

/** A new file is private to the user. An old one keeps its owner and mode. */
export async function writeUserFile(user: User, path: string, content: Buffer): Promise<void> {
  const walk = new Walk(user, path);
  try {
    const place = walk.reach(true) ?? '';
    walk.checkOwner();
    const old = walk.inspect(place, (file) => fstatSync(file));
    const { uid, gid } = old ?? user;
    const mode = old ? permissionsOf(old) : 0o600;
    await writeAtomic(place, content, { uid, gid, mode, followLinks: false });
  } finally {
    walk.close();
  }
}
