import type { SharedConfig } from '../config/shared.ts';
import type { Dict } from '../values/value.ts';

/** What a call asks for. An absent environment is the config's. */
export interface PillarRequest {
  readonly saltenv?: string | null;
  readonly pillarenv?: string | null;
  readonly override?: Dict | null;
  /** One more item of `ext_pillar`, from `pillar.ext`. */
  readonly ext?: Dict | undefined;
}

/** A request with its environments resolved. */
export interface CompileRequest {
  readonly saltenv: string | null;
  readonly pillarenv: string | null;
  readonly override: Dict | null;
  readonly ext?: Dict | undefined;
}

export type EnvironmentConfig = Pick<
  SharedConfig,
  'saltenv' | 'pillarenv' | 'pillarenv_from_saltenv'
>;

/** The one rule for a request's environments. An empty name counts as none. */
export function resolveRequest(asked: PillarRequest, config: EnvironmentConfig): CompileRequest {
  const saltenv = asked.saltenv || config.saltenv || null;
  const pillarenv =
    asked.pillarenv || config.pillarenv || (config.pillarenv_from_saltenv ? saltenv : null);
  const override = asked.override?.size ? asked.override : null;
  return { saltenv, pillarenv, override, ...(asked.ext && { ext: asked.ext }) };
}

/** The name that `__env__` stands for in the config. */
export function dynamicEnvironment({ saltenv, pillarenv }: CompileRequest): string {
  return pillarenv ?? saltenv ?? 'base';
}

/** Whether it is the request that the config makes by itself, whose result a minion holds. */
export function isStandard(request: CompileRequest, config: EnvironmentConfig): boolean {
  const { saltenv, pillarenv } = resolveRequest({}, config);
  return (
    !request.override &&
    !request.ext &&
    request.saltenv === saltenv &&
    request.pillarenv === pillarenv
  );
}
