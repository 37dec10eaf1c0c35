import { loadMasterConfig } from '@brine/common/config/master.ts';
import { runDaemon } from '@brine/common/daemon/run-daemon.ts';
import { startMaster } from '../master.ts';

runDaemon(
  'brine-master',
  'Hold the keys, serve pillar and files, and publish jobs to minions.',
  loadMasterConfig,
  startMaster,
);
