import { loadMasterConfig } from '@brine/common/config/master.ts';
import { stackOf } from '@brine/common/errors/error.ts';
import { logTo } from '@brine/common/log/log.ts';
import { conform, decode, encode } from '@brine/common/protocol/codec.ts';
import { bytes } from '@brine/common/protocol/service.ts';
import { MasterClient } from '../control/client.ts';
import { Store } from '../store/store.ts';
import { order, type Order, type Report, type RunOutcome } from './launch.ts';
import { runUnattended } from './run.ts';

/** The run goes on when nobody is left to tell. */
function tell(report: Report): Promise<void> {
  return new Promise((resolve) => process.send?.(encode(report), () => resolve()));
}

const log = logTo('info', (level, text) => {
  if (level !== 'silent') void tell({ type: 'log', level, text });
});

async function carryOut({ configDir, call, user, jid }: Order): Promise<RunOutcome> {
  const loaded = loadMasterConfig(configDir);
  const { config } = loaded;
  const store = await Store.open(config);
  const context = { loaded, config, log, store, master: new MasterClient(config), user, jid };
  return runUnattended(context, call).finally(() => store.close());
}

/** The far end of `launchRunner`. Gives the exit code. */
export async function serveLauncher(): Promise<number> {
  const message = await new Promise((resolve) => process.once('message', resolve));
  const { value, retcode } = await carryOut(conform(order, decode(conform(bytes, message)))).catch(
    (error) => ({ value: stackOf(error), retcode: 1 }),
  );
  await tell({ type: 'return', value, retcode });
  return retcode;
}
