import { BrineError } from '@brine/common/errors/error.ts';
import type { MinionView } from '@brine/common/pillar/compilation.ts';
import type { Compiled } from '@brine/common/pillar/compile.ts';
import { withErrors } from '@brine/common/pillar/fault.ts';
import {
  resolveRequest,
  type CompileRequest,
  type EnvironmentConfig,
  type PillarRequest,
} from '@brine/common/pillar/request.ts';
import { deepCopy } from '@brine/common/values/copy.ts';
import { str } from '@brine/common/values/repr.ts';
import { Dict, truthy, type Value } from '@brine/common/values/value.ts';
import type { Pillar } from '../define/pillar.ts';
import { onceEach, standardCache, type PillarCache } from './cache.ts';
import type { PillarSource } from './source.ts';

export const BROKEN_PILLAR = 'Pillar failed to render with the following messages:';

/** A part of the pillar is missing, so any answer that is read from it may be wrong. */
export class BrokenPillar extends BrineError {
  constructor(readonly errors: readonly string[]) {
    super([BROKEN_PILLAR, ...errors].join('\n'));
  }
}

/** The faults of a pillar that `fresh` gave. An external pillar may list its own there. */
export function errorsOf(pillar: Dict): string[] {
  const errors = pillar.get('_errors') ?? null;
  return truthy(errors) ? [errors].flat().map(str) : [];
}

export interface PillarSetup {
  readonly config: EnvironmentConfig;
  readonly source: PillarSource;
  /** Whether `fresh` compiles every time, as on a daemon, or once, as in `brine-call`. */
  readonly recompiles: boolean;
  /** Told of each clean result that becomes the held copy. */
  onHeld?(pillar: Dict): void;
}

const copyOf = ({ data, errors }: Compiled): Dict => withErrors(deepCopy(data), errors);

class MinionPillar implements Pillar {
  constructor(
    private readonly setup: PillarSetup,
    private readonly cache: PillarCache,
    private readonly base: PillarRequest,
    /**
     * Templates change the pillar that they read, and expect later ones to see it. One call or run
     * keeps those changes here. A daemon's jobs must not, so each read gets a copy of its own.
     */
    private readonly working?: WeakMap<Compiled, Dict>,
    private readonly mayBeBroken = false,
  ) {}

  #over({ saltenv, pillarenv, override, ext }: PillarRequest): PillarRequest {
    return {
      saltenv: saltenv ?? this.base.saltenv,
      pillarenv: pillarenv ?? this.base.pillarenv,
      override: override ?? this.base.override,
      ext,
    };
  }

  #resolve(request: PillarRequest): CompileRequest {
    return resolveRequest(this.#over(request), this.setup.config);
  }

  async current(request: PillarRequest = {}): Promise<Dict> {
    const compiled = await this.cache.held(this.#resolve(request));
    const pillar = this.working?.get(compiled) ?? copyOf(compiled);
    this.working?.set(compiled, pillar);
    const errors = this.mayBeBroken ? [] : errorsOf(pillar);
    if (errors.length > 0) throw new BrokenPillar(errors);
    return pillar;
  }

  async fresh(request: PillarRequest = {}): Promise<Dict> {
    return copyOf(await this.cache.fresh(this.#resolve(request)));
  }

  async refresh(): Promise<Dict> {
    const compiled = await this.cache.compile(this.#resolve({}));
    if (compiled.errors.length === 0) return copyOf(compiled);
    const heading = 'Pillar failed to render, so the minion keeps its last good copy, if any:';
    throw new BrineError([heading, ...compiled.errors].join('\n'));
  }

  explain(request: PillarRequest, key: string, delimiter: string): Promise<Value> {
    return this.setup.source.explain(this.#resolve(request), key, delimiter);
  }

  hold(data: Dict): void {
    this.cache.hold(data);
  }

  pinned(request: PillarRequest): Pillar {
    const { setup, cache, mayBeBroken } = this;
    return new MinionPillar(
      setup,
      onceEach(cache),
      this.#over(request),
      new WeakMap(),
      mayBeBroken,
    );
  }

  evenIfBroken(): Pillar {
    return new MinionPillar(this.setup, this.cache, this.base, this.working, true);
  }
}

export function createPillar(setup: PillarSetup): Pillar {
  const pillar = new MinionPillar(setup, standardCache(setup), {});
  return setup.recompiles ? pillar : pillar.pinned({});
}

/** Inside a compile, `pillar.*` reads what the variable `pillar` holds, and never compiles. */
export function pillarSoFar(view: Pick<MinionView, 'pillar'>): Pillar {
  const refuse = (): Promise<never> =>
    Promise.reject(new BrineError('pillar cannot be compiled from within pillar'));
  const read = (request?: PillarRequest): Promise<Dict> =>
    request?.ext ? refuse() : view.pillar();
  const pillar: Pillar = {
    current: read,
    fresh: read,
    refresh: refuse,
    explain: refuse,
    hold: () => {},
    pinned: () => pillar,
    evenIfBroken: () => pillar,
  };
  return pillar;
}

export const NO_PILLAR = pillarSoFar({ pillar: async () => new Dict() });
