import { loadMasterConfig } from '@brine/common/config/master.ts';
import { runDaemon } from '@brine/common/daemon/run-daemon.ts';
import { startMaster } from '../master.ts';
import { checkUser, switchToConfiguredUser } from '../user.ts';

runDaemon({
  name: 'brine-master',
  description: 'Hold the keys, serve pillar and files, and publish jobs to minions.',
  load: (folder) => checkUser(loadMasterConfig(folder)),
  switchUser: switchToConfiguredUser,
  start: startMaster,
});
