import type { Loaded } from '@brine/common/config/load.ts';
import { checkMasterConfig, masterShape, type MasterConfig } from '@brine/common/config/master.ts';
import type { RawConfig } from '@brine/common/config/read.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { logTo, type Log } from '@brine/common/log/log.ts';
import type { CompileRequest } from '@brine/common/pillar/request.ts';
import type { VaultAnswer, VaultCall } from '@brine/common/protocol/vault.ts';
import { Dict } from '@brine/common/values/value.ts';
import type { Grantee } from '../define/context.ts';
import { resolveAddresses } from '../secrets/sdb/config.ts';
import type { SdbHost } from '../secrets/sdb/driver.ts';
import { policiesOf, settingsOf, withVault } from '../secrets/vault/access.ts';
import {
  hostContext,
  masterId,
  syncMastersModules,
  type MasterHost,
  type MinionData,
} from './embed.ts';
import { granteeOf } from './grantee.ts';
import { policyCompiler } from './pillar-functions.ts';

export { sdbGet, sdbGetOrSetRandom, sdbSet } from '../secrets/sdb/index.ts';

/** The master as itself, with its own login to Vault. */
export function masterSdbHost(
  { config, opts }: Pick<Loaded<MasterConfig>, 'config' | 'opts'>,
  log: Log,
): SdbHost {
  return { ...hostContext(config, log), opts, environment: { ...process.env } };
}

export function resolveMasterAddresses(
  { config, raw }: Loaded<MasterConfig>,
  uses?: (key: string) => boolean,
): Promise<RawConfig> {
  const hostOf = (known: RawConfig): SdbHost =>
    masterSdbHost(
      checkMasterConfig(config.config_dir, known, { lenient: true }),
      logTo('silent', () => {}),
    );
  return resolveAddresses(raw, { hostOf, ownKeys: Object.keys(masterShape), uses });
}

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
