import { BadConfig } from '@brine/common/config/faults.ts';
import type { Loaded, LoadOptions } from '@brine/common/config/load.ts';
import { checkMinionConfig, minionShape, type MinionConfig } from '@brine/common/config/minion.ts';
import type { RawConfig } from '@brine/common/config/read.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { logTo } from '@brine/common/log/log.ts';
import type { MasterRequests } from '../define/context.ts';
import { checkId, minionId } from '../enrolment/minion-id.ts';
import { resolveAddresses } from '../secrets/sdb/config.ts';
import type { SdbHost } from '../secrets/sdb/driver.ts';
import type { MasterLink } from './master-link.ts';

/** The keys that say who this minion is, and which master it believes. */
const CONNECTION_KEYS = `root_dir pki_dir file_client master_type master master_port publish_port
  master_finger id append_domain`.split(/\s+/);

/** A minion's config with its `sdb://` addresses looked up. Those of Vault may need the master. */
export async function resolveMinionConfig(
  { config, raw }: Loaded<MinionConfig>,
  options?: LoadOptions,
): Promise<Loaded<MinionConfig>> {
  const log = logTo('silent', () => {});
  let link: MasterLink | undefined;

  async function connect(known: MinionConfig): Promise<MasterLink> {
    const { id } = await minionId(known);
    checkId(id);
    const { MasterLink } = await import('./master-link.ts');
    link = new MasterLink({ id, role: 'call', config: known, journal: 'none', log });
    await link.connect();
    return link;
  }

  function hostOf(known: RawConfig, key: string): SdbHost {
    const loaded = checkMinionConfig(config.config_dir, known, { lenient: true });
    const master: MasterRequests = {
      async ask(name, body) {
        // A refused setting may be the one that authenticates the master.
        if (loaded.refusals.length > 0) throw new BadConfig(loaded.refusals);
        if (CONNECTION_KEYS.includes(key))
          throw new BrineError(
            'the minion needs this setting to reach its master, so it cannot come from there',
          );
        return (link ?? (await connect(loaded.config))).ask(name, body);
      },
    };
    const isRemote = loaded.config.file_client === 'remote';
    return { ...loaded, log, environment: process.env, master: isRemote ? master : undefined };
  }

  const ownKeys = [...CONNECTION_KEYS, ...Object.keys(minionShape)];
  const resolved = await resolveAddresses(raw, { hostOf, ownKeys }).finally(() => link?.close());
  return checkMinionConfig(config.config_dir, resolved, options);
}
