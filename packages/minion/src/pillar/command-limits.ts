import { join } from 'node:path';
import { Limiter } from '@brine/common/async/limiter.ts';
import type { SharedConfig } from '@brine/common/config/shared.ts';
import { messageOf } from '@brine/common/errors/error.ts';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import type { Log } from '@brine/common/log/log.ts';
import { encode } from '@brine/common/protocol/codec.ts';
import { record } from '@brine/common/protocol/service.ts';
import { equals } from '@brine/common/values/compare.ts';
import { mapping } from '@brine/common/values/schemas.ts';
import { traverse } from '@brine/common/values/traverse.ts';
import { Dict } from '@brine/common/values/value.ts';
import { readSaved } from './saved-record.ts';

const FORMAT = 1;
const KEYS = ['cmd_blacklist_glob', 'cmd_whitelist_glob'];

const pathOf = ({ data_dir }: SharedConfig): string => join(data_dir, 'command-limits');

/** What a pillar says of the commands that an operator may run, where `config.get` would find it. */
function limitsIn(pillar: Dict): Dict {
  return new Dict(
    KEYS.flatMap((key) => {
      const value = pillar.get(key) ?? traverse(pillar, `master:${key}`, ':');
      return value === undefined ? [] : [[key, value] as const];
    }),
  );
}

/** The limits of the last pillar that the daemon compiled without fault, if it ever has. */
export function savedCommandLimits(config: SharedConfig): Dict | undefined {
  return readSaved(pathOf(config), FORMAT, record({ limits: mapping }))?.limits;
}

/** A daemon's limits on commands. They are saved, to hold while pillar is broken or out of reach. */
export class CommandLimits {
  #limits: Dict | undefined;
  readonly #saves = new Limiter(1);

  constructor(
    private readonly config: SharedConfig,
    private readonly log: Log,
  ) {
    try {
      this.#limits = savedCommandLimits(config);
    } catch (error) {
      log.error(`${pathOf(config)} cannot be read: ${messageOf(error)}`);
    }
  }

  get current(): Dict | undefined {
    return this.#limits;
  }

  /** Takes a pillar that was compiled without fault. */
  follow(pillar: Dict): Promise<void> {
    const limits = limitsIn(pillar);
    if (this.#limits && equals(limits, this.#limits)) return this.#saves.turn();
    this.#limits = limits;
    const path = pathOf(this.config);
    return this.#saves
      .run(() => writeAtomic(path, encode({ format: FORMAT, limits }), { mode: 0o600 }))
      .catch((error) => this.log.error(`${path} cannot be saved: ${messageOf(error)}`));
  }
}
