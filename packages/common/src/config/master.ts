import * as z from 'zod';
import { flag, numeric, scalarText } from '../values/schemas.ts';
import { masterEventKeys } from './events.ts';
import { proxyKeys } from './files.ts';
import {
  checkConfig,
  loadConfig,
  type ConfigCheck,
  type Loaded,
  type LoadOptions,
} from './load.ts';
import { masterPeerKeys } from './peers.ts';
import { masterPillarKeys } from './pillar.ts';
import { masterReturnerKeys } from './returners.ts';
import { masterScheduleKeys } from './schedule.ts';
import { masterMineKeys } from './mine.ts';
import { count, port, positive, sharedShape, text, type Folders } from './shared.ts';
import { vaultKey } from './vault.ts';

export const masterShape = {
  ...sharedShape,
  ...proxyKeys,
  ...masterEventKeys,
  ...masterReturnerKeys,
  ...masterScheduleKeys,
  ...masterMineKeys,
  ...masterPillarKeys,
  ...masterPeerKeys,
  file_recv: flag.default(false),
  file_recv_max_size: positive.default(100),
  file_recv_quota: positive.optional(),
  vault: vaultKey,
  id: scalarText.optional(),
  user: text.optional(),
  interface: text.default('0.0.0.0'),
  publish_port: port.default(4507),
  ret_port: port.default(4508),
  auto_accept: flag.default(false),
  autosign_file: text.optional(),
  autoreject_file: text.optional(),
  timeout: positive.default(5),
  gather_job_timeout: positive.default(10),
  keep_jobs_seconds: numeric.pipe(z.number().min(0)).default(86_400),
  /** Salt's older key, in hours. */
  keep_jobs: numeric.pipe(z.number().min(0)).optional(),
  keep_audit_days: numeric.pipe(z.number().min(0)).default(90),
  cli_summary: flag.default(false),
  show_jid: flag.default(false),
  show_timeout: flag.default(true),
  worker_threads: count.optional(),
  pillar_memory_mb: count.default(512),
  batch_safe_limit: numeric.pipe(z.int().min(0)).default(0),
  batch_safe_size: scalarText.default('8'),
  database_url: text
    .regex(/^postgres(ql)?:\/\//, 'expected postgres://USER@HOST/DATABASE')
    .optional(),
  metrics_port: port.optional(),
  metrics_interface: text.default('127.0.0.1'),
};

export type MasterConfig = z.output<z.ZodObject<typeof masterShape>> & Folders;

export const checkMasterConfig: ConfigCheck<MasterConfig> = (folder, raw, options) => {
  const loaded = checkConfig('master', folder, masterShape, raw, options);
  const { keep_jobs: hours } = loaded.config;
  if (hours === undefined || loaded.raw.data.has('keep_jobs_seconds')) return loaded;
  const keep_jobs_seconds = Math.ceil(hours * 3600);
  loaded.opts.set('keep_jobs_seconds', keep_jobs_seconds);
  return { ...loaded, config: { ...loaded.config, keep_jobs_seconds } };
};

export function loadMasterConfig(folder: string, options?: LoadOptions): Loaded<MasterConfig> {
  return loadConfig('master', folder, checkMasterConfig, options);
}
