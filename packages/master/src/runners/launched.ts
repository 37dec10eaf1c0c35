import { loadMasterConfig } from '@brine/common/config/master.ts';
import { stackOf } from '@brine/common/errors/error.ts';
import { logTo } from '@brine/common/log/log.ts';
import { reportActivityTo } from '@brine/common/process/activity.ts';
import { conform, decode, encode } from '@brine/common/protocol/codec.ts';
import { bytes } from '@brine/common/protocol/service.ts';
import { order, type Order, type Report, type RunOutcome } from '../operations/launch-runner.ts';
import { withLocalParts } from '../operations/local.ts';
import { runClaimed } from '../reactor/claimed-run.ts';
import { runUnattended } from './run.ts';

/** The run goes on when nobody is left to tell. */
function tell(report: Report): Promise<void> {
  return new Promise((resolve) => process.send?.(encode(report), () => resolve()));
}

const log = logTo('info', (level, text) => {
  if (level !== 'silent') void tell({ type: 'log', level, text });
});

async function carryOut({
  configDir,
  call,
  principal,
  jid,
  reaction,
}: Order): Promise<RunOutcome | undefined> {
  return withLocalParts({ loaded: loadMasterConfig(configDir), log, principal }, (parts) => {
    const run = (): Promise<RunOutcome> => runUnattended({ ...parts, jid }, call);
    return reaction ? runClaimed(parts.store, reaction, run) : run();
  });
}

/** The far end of `launchRunner`. Gives the exit code. */
export async function serveLauncher(): Promise<number> {
  reportActivityTo((text) => log.warn(text));
  const message = await new Promise((resolve) => process.once('message', resolve));
  const outcome = await carryOut(conform(order, decode(conform(bytes, message)))).catch(
    (error) => ({ value: stackOf(error), retcode: 1 }),
  );
  await tell(
    outcome
      ? { type: 'return', value: outcome.value, retcode: outcome.retcode }
      : { type: 'alreadyClaimed' },
  );
  return outcome?.retcode ?? 0;
}
