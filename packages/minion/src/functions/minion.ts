import { existsSync } from 'node:fs';
import { loadMasterConfig } from '@brine/common/config/master.ts';
import { runChecked } from '@brine/common/process/run.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { mapping } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import { loadYaml } from '@brine/common/yaml/load.ts';
import { defineFunction } from '../define/define-function.ts';

export const moduleDoc: ModuleDoc = {
  summary: "List a master's minions from its own host: in pillar, or on a minion that runs there.",
  example: `
brine-call minion.list`,
};

const GROUPS = ['minions', 'minions_pre', 'minions_rejected', 'minions_denied'];

export const list = defineFunction({
  summary:
    'Return the ids whose keys the master on this host holds: the accepted under `minions`, and the others under `minions_pre`, `minions_rejected` and `minions_denied`. It runs `brine-key` with the same config folder. On a host with no master, all lists are empty.',
  args: {},
  effect: 'reads-host',
  readsFleet: true,
  async run(_, { config: { config_dir, root_dir }, log }) {
    const { config, raw } = loadMasterConfig(config_dir, { lenient: true });
    // Without a config of its own, a master under another root is not this installation's.
    const isOwn = raw.data.has('root_dir') || config.root_dir === root_dir;
    let listed = new Dict();
    // brine-key would make a store where there is none.
    if (isOwn && existsSync(config.data_dir)) {
      const printed = await runChecked(['brine-key', '-c', config_dir, '--out=json']);
      listed = mapping.parse(loadYaml(printed, 'the output of brine-key'));
    } else log.warn(`minion.list: no master has run on this host with the config in ${config_dir}`);
    return new Dict(GROUPS.map((group) => [group, listed.get(group) ?? []]));
  },
});
