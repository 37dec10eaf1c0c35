import { BrineError } from '@brine/common/errors/error.ts';
import type { CompileRequest } from '@brine/common/pillar/request.ts';
import type { VaultAnswer, VaultCall } from '@brine/common/protocol/vault.ts';
import { Dict } from '@brine/common/values/value.ts';
import type { Grantee } from '../define/context.ts';
import { policiesOf, settingsOf, withVault } from '../secrets/vault/access.ts';
import {
  hostContext,
  masterId,
  syncMastersModules,
  type MasterHost,
  type MinionData,
} from './embed.ts';
import { granteeOf } from './grantee.ts';
import { masterSdbHost } from './master-addresses.ts';
import { policyCompiler } from './pillar-functions.ts';

export { masterSdbHost };
export { sdbGet, sdbGetOrSetRandom, sdbSet } from '../secrets/sdb/index.ts';

/** `minion` has the grains, and `request` the environments, that are approved. */
async function granteeFor(
  master: MasterHost,
  minion: MinionData,
  request: CompileRequest,
): Promise<Grantee> {
  const { config, log, runner, signal } = master;
  const host = hostContext(config, log, { runner });
  const opts = new Dict(master.opts).set('id', (await master.id?.()) ?? (await masterId(config)));
  const compiler = policyCompiler(host, { opts, signal });
  const functions: typeof compiler.functions = async (view) => {
    await syncMastersModules(host);
    return compiler.functions(view);
  };
  const { id, grains } = minion;
  return granteeOf(
    { ...compiler, functions },
    { id, grains: async () => grains.set('id', id) },
    request,
  );
}

export async function vaultPoliciesOf(
  master: MasterHost,
  minion: MinionData,
  request: CompileRequest,
): Promise<string[]> {
  return policiesOf(masterSdbHost(master, master.log), await granteeFor(master, minion, request));
}

/** Does what a minion asks of Vault, under that minion's policies. */
export async function askVaultFor(
  master: MasterHost,
  minion: MinionData,
  request: CompileRequest,
  call: VaultCall,
): Promise<VaultAnswer> {
  if (settingsOf(master).blocksMinions)
    throw new BrineError(
      'the master has vault:issue:block_minion_requests, so minions get secrets only through pillar',
    );
  const onMaster = { minion: await granteeFor(master, minion, request) };
  const host = { ...masterSdbHost(master, master.log), signal: master.signal, onMaster };
  return withVault(host, (ask) => ask(call));
}
