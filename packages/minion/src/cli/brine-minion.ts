import { loadMinionConfig } from '@brine/common/config/minion.ts';
import { runDaemon } from '@brine/common/daemon/run-daemon.ts';
import { startMinion } from '../daemon/daemon.ts';
import { keepSmall } from '../daemon/memory.ts';

keepSmall();
runDaemon({
  name: 'brine-minion',
  description: 'Stay connected to a master, and run the jobs that it sends.',
  load: loadMinionConfig,
  start: startMinion,
});
