// Who asks Vault: this host as itself, the master for a minion, or a minion through its master.
import { parseVaultSettings, type VaultSettings } from '@brine/common/config/vault.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import type { VaultAnswer, VaultCall } from '@brine/common/protocol/vault.ts';
import { describeIssue } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import type { Context, Grantee } from '../../define/context.ts';
import { refuseStandIn } from '../../define/not-called.ts';
import { VaultClient } from './client.ts';
import { perform } from './kv.ts';
import { expandPattern } from './patterns.ts';
import { asConfigured, asMinion } from './tokens.ts';

export type VaultHost = Pick<Context, 'config' | 'opts' | 'log' | 'signal' | 'master' | 'onMaster'>;

export type AskVault = (call: VaultCall) => Promise<VaultAnswer>;

export const CHOOSING_POLICIES = "Vault cannot be read while a minion's policies are being chosen";

/** Vault drops a blank name, and a token that is left with no policies gets those of its maker. */
const POLICY_NAME = /^[^\p{C}\p{Z},]+$/u;

export function settingsOf({ opts }: Pick<VaultHost, 'opts'>): VaultSettings {
  const { data, error } = parseVaultSettings(opts.get('vault') ?? new Dict());
  if (error) throw new BrineError(`vault: ${describeIssue(error)}`);
  return data;
}

export async function policiesOf(host: VaultHost, minion: Grantee): Promise<string[]> {
  const names = { minion: () => minion.id, grains: minion.grains, pillar: minion.pillar };
  const policies = new Set<string>();
  for (const pattern of settingsOf(host).policies) {
    for (const name of await expandPattern(pattern, names)) {
      const policy = name.toLowerCase();
      if (POLICY_NAME.test(policy) && policy !== 'root') policies.add(policy);
      else host.log.warn(`${minion.id} does not get the Vault policy ${JSON.stringify(policy)}`);
    }
  }
  return [...policies];
}

/** Does `work` with what this host, or the minion that it works for, may have of Vault. */
export async function withVault<T>(
  host: VaultHost,
  work: (ask: AskVault) => Promise<T>,
): Promise<T> {
  const { master, onMaster } = host;
  if (onMaster?.choosesPolicies) throw new BrineError(CHOOSING_POLICIES);
  refuseStandIn(host, 'Vault');
  const settings = settingsOf(host);
  if (master && settings.location !== 'local') return work((call) => master.ask('vault', call));
  const client = new VaultClient(host, settings);
  const minion = onMaster?.minion;
  if (!minion) return work((call) => perform(asConfigured(client), call));
  const policies = await policiesOf(host, minion);
  return asMinion(client, minion.id, policies, (send) => work((call) => perform(send, call)));
}
