import * as z from 'zod';
import { anyValue, flag, oneOrMany, scalarText } from '../values/schemas.ts';
import { Dict } from '../values/value.ts';
import { beaconKeys } from './beacons.ts';
import { minionEventKeys } from './events.ts';
import { fileClientKeys } from './file-client.ts';
import { minionFileKeys } from './files.ts';
import { minionJobKeys } from './jobs.ts';
import {
  checkConfig,
  loadConfig,
  type ConfigCheck,
  type Loaded,
  type LoadOptions,
} from './load.ts';
import { minionReturnerKeys } from './returners.ts';
import { scheduleKeys } from './schedule.ts';
import { emptyMapping, port, positive, sharedShape, text, type Folders } from './shared.ts';

export const minionShape = {
  ...sharedShape,
  ...minionEventKeys,
  ...minionReturnerKeys,
  ...scheduleKeys,
  ...beaconKeys,
  ...minionJobKeys,
  ...minionFileKeys,
  ...fileClientKeys,
  id: scalarText.optional(),
  append_domain: text.optional(),
  minion_id_caching: flag.default(true),
  minion_id_lowercase: flag.default(false),
  minion_id_remove_domain: z.union([z.boolean(), text]).default(false),

  master: z.union([text, z.array(text).min(1)], 'expected a host name or address').default('salt'),
  master_type: text
    .refine((type) => ['str', 'failover', 'distributed', 'disable'].includes(type), {
      error: 'Brine does not implement this type. It has str, failover, distributed and disable',
      params: { unsupported: true },
    })
    .default('str'),
  random_master: flag.default(false),
  /** Salt's older name for `random_master`. */
  master_shuffle: flag.default(false),
  master_port: port.default(4508),
  /** The master gives its job port at enrolment. This overrides it, for port forwarding. */
  publish_port: port.optional(),
  master_finger: text.default(''),
  acceptance_wait_time: positive.default(10),

  grains: emptyMapping,
  grains_deep_merge: flag.default(false),
  grains_blacklist: oneOrMany(scalarText).default([]),
  enable_fqdns_grains: flag.default(true),

  autoload_dynamic_modules: flag.default(true),
  mine_functions: emptyMapping,
  mine_enabled: flag.default(true),
  /** In minutes. */
  mine_interval: positive.default(60),
  master_tops_first: flag.default(false),
  state_queue: anyValue.default(false),
};

export type MinionConfig = z.output<z.ZodObject<typeof minionShape>> & Folders;

export const checkMinionConfig: ConfigCheck<MinionConfig> = (folder, raw, options) => {
  if (raw.data.get('master_type') === 'disable') raw.data.set('file_client', 'local');
  return checkConfig('minion', folder, minionShape, raw, options);
};

export function loadMinionConfig(folder: string, options?: LoadOptions): Loaded<MinionConfig> {
  return loadConfig('minion', folder, checkMinionConfig, options);
}

/** A config with some keys set otherwise, by a flag or by the master. */
export function withSettings(
  { config, raw }: Loaded<MinionConfig>,
  settings: Dict,
  options?: LoadOptions,
): Loaded<MinionConfig> {
  const data = new Dict([...raw.data, ...settings]);
  return checkMinionConfig(config.config_dir, { ...raw, data }, options);
}
