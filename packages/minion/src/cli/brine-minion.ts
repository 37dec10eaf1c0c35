import { loadMinionConfig } from '@brine/common/config/minion.ts';
import { runDaemon } from '@brine/common/daemon/run-daemon.ts';
import { startMinion } from '../daemon/daemon.ts';
import { keepSmall } from '../daemon/memory.ts';
import { withAddresses } from './with-addresses.ts';

keepSmall();
runDaemon({
  name: 'brine-minion',
  description: 'Stay connected to a master, and run the jobs that it sends.',
  load: (folder) => withAddresses(loadMinionConfig(folder)),
  start: startMinion,
});
