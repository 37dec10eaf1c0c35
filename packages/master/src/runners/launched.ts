// The process of `launchRunner`. If the master stops, it finishes its run.
import { receivedConfig } from '@brine/common/child/messages.ts';
import { parentLog as log, serveParent, tellParent } from '@brine/common/child/parent.ts';
import { checkMasterConfig } from '@brine/common/config/master.ts';
import { stackOf } from '@brine/common/errors/error.ts';
import { keepSecrets, secretsField } from '@brine/common/log/secrets.ts';
import { encode } from '@brine/common/protocol/codec.ts';
import { launchService, type Order, type RunOutcome } from '../operations/launch-runner.ts';
import { withLocalParts } from '../operations/local.ts';
import { runClaimed } from '../reactor/claimed-run.ts';
import { runUnattended } from './run.ts';

async function carryOut(order: Order): Promise<RunOutcome | undefined> {
  const { call, secrets = [], principal, jid, reaction, background } = order;
  const onKept = background
    ? (): void => void tellParent({ type: 'progress', text: 'kept' })
    : undefined;
  keepSecrets(secrets);
  const loaded = receivedConfig(order, checkMasterConfig);
  return withLocalParts({ loaded, log, principal }, (parts) => {
    const run = (): Promise<RunOutcome> => runUnattended({ ...parts, jid, onKept }, call);
    return reaction ? runClaimed(parts.store, reaction, run) : run();
  });
}

void serveParent('a runner', launchService, {
  async run(order) {
    const outcome = await carryOut(order).catch((error) => ({ value: stackOf(error), retcode: 1 }));
    const { value = null, retcode = 0 } = outcome ?? {};
    return { value: encode(value), retcode, ...secretsField(value), alreadyClaimed: !outcome };
  },
}).then(() => process.exit());
