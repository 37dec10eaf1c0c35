import { runDaemon } from '@brine/common/daemon/run-daemon.ts';
import { startMaster } from '../master.ts';
import { hasReturners } from '../returners/configured.ts';
import { checkUser, switchToConfiguredUser } from '../user.ts';
import { loadConfigFor } from './load-config.ts';

runDaemon({
  name: 'brine-master',
  description: 'Hold the keys, serve pillar and files, and publish jobs to minions.',
  load: async (folder) => checkUser(await loadConfigFor('all', folder)),
  async check(loaded) {
    const { ext_pillar, master_tops, peer, peer_run, reactor, schedule } = loaded.config;
    // A list of reactor files has been checked by its schema, but not a file that holds the list.
    const asksForMore =
      ext_pillar.length > 0 ||
      [master_tops, peer, peer_run, schedule].some((given) => given?.size) ||
      typeof reactor === 'string';
    if (!asksForMore && !hasReturners(loaded)) return;
    await (await import('../runners/state/master-check.ts')).refuseUnusableSettings(loaded);
  },
  switchUser: switchToConfiguredUser,
  start: startMaster,
});
