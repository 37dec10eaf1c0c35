import { runDaemon } from '@brine/common/daemon/run-daemon.ts';
import { startMaster } from '../master.ts';
import { checkUser, switchToConfiguredUser } from '../user.ts';
import { loadConfigFor } from './load-config.ts';

runDaemon({
  name: 'brine-master',
  description: 'Hold the keys, serve pillar and files, and publish jobs to minions.',
  load: async (folder) => checkUser(await loadConfigFor('all', folder)),
  switchUser: switchToConfiguredUser,
  start: startMaster,
});
