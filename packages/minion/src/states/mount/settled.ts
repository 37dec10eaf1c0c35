import { join } from 'node:path';
import * as z from 'zod';
import { hexDigest } from '@brine/common/text/digest.ts';
import type { Context } from '../../define/context.ts';
import { optionsOf, type Mount } from '../../host/mounts/active.ts';
import { StoredRecord } from '../../host/stored-record.ts';

const noted = z.object({ stamp: z.string(), how: z.enum(['mount', 'remount']) });
export type Applying = z.output<typeof noted>['how'];

/**
 * Each file system lists its options in its own way, and some not at all. So a state notes what the
 * kernel listed once it had applied `opts`, and takes the same list to mean that they still hold.
 */
export class SettledOptions {
  readonly #record: StoredRecord<z.output<typeof noted>>;

  constructor(
    { config }: Context,
    private readonly wanted: { readonly name: string; readonly opts: readonly string[] },
  ) {
    this.#record = new StoredRecord(join(config.cachedir, 'mounts'), [wanted.name], noted);
  }

  /** A digest, as the options may hold a password. */
  #stamp(mount: Mount): string {
    return hexDigest('sha256', JSON.stringify([this.wanted.opts, mount.source, optionsOf(mount)]));
  }

  /** How the options were applied, if the kernel still lists what it did then. */
  appliedBy(mount: Mount): Applying | undefined {
    const { stamp, how } = this.#record.read() ?? {};
    return stamp === this.#stamp(mount) ? how : undefined;
  }

  note(mount: Mount, how: Applying): Promise<void> {
    return this.#record.write({ stamp: this.#stamp(mount), how });
  }
}
