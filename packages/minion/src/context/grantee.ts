import { BrineError } from '@brine/common/errors/error.ts';
import { logTo } from '@brine/common/log/log.ts';
import type { MinionView, PillarHost } from '@brine/common/pillar/compilation.ts';
import type { CompileRequest } from '@brine/common/pillar/request.ts';
import type { Dict } from '@brine/common/values/value.ts';
import type { Grantee } from '../define/context.ts';

/**
 * A minion as Vault's policies see it. Its pillar is compiled once more for that, if a pattern asks,
 * by a `host` whose functions may not use Vault. So no secret chooses who gets secrets.
 */
export function granteeOf(
  host: PillarHost,
  { id, grains }: Pick<MinionView, 'id' | 'grains'>,
  { saltenv, pillarenv }: CompileRequest,
): Grantee {
  async function compile(): Promise<Dict> {
    const { compilePillar } = await import('@brine/common/pillar/compile.ts');
    const { CHOOSING_POLICIES } = await import('../secrets/vault/access.ts');
    const quiet = { ...host, log: logTo('silent', () => {}) };
    // The minion sends the override, so that is left out.
    const request = { saltenv, pillarenv, override: null };
    const { data, errors } = await compilePillar(quiet, { id, grains }, request, 'operator');
    const faults = errors.filter((error) => !error.includes(CHOOSING_POLICIES));
    if (faults.length === 0) return data;
    for (const fault of faults) host.log.error(`pillar of ${id}: ${fault}`);
    throw new BrineError(
      `the pillar that chooses the Vault policies of ${id} has errors. Please see master log for details.`,
    );
  }
  let pillar: Promise<Dict> | undefined;
  return { id, grains, pillar: () => (pillar ??= compile()) };
}
