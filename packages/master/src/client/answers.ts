import { keepSecrets } from '@brine/common/log/secrets.ts';
import type { Return } from '@brine/common/protocol/job.ts';
import type { Value } from '@brine/common/values/value.ts';
import type { Standing } from '../control/standing.ts';
import { valueOf } from '../jobs/describe.ts';

/** What an operator is shown for one minion. */
export interface MinionAnswer {
  readonly id: string;
  readonly value: Value;
  /** 1 when there is no return. */
  readonly retcode: number;
  readonly out: Return['out'];
  readonly returned: boolean;
}

export function answerFrom(
  id: string,
  { value: bytes, retcode, success, out, secrets }: Return,
): MinionAnswer {
  // A runner's return is sent as an event, where these must be masked.
  if (secrets) keepSecrets(secrets);
  const { value, readable } = valueOf(bytes);
  const failed = !readable || !success;
  return {
    id,
    value,
    retcode: retcode || Number(failed),
    out: readable ? out : 'nested',
    returned: true,
  };
}

const absence = (id: string, value: string): MinionAnswer => ({
  id,
  value,
  retcode: 1,
  out: 'nested',
  returned: false,
});

export const unknownMinion = (id: string): MinionAnswer =>
  absence(id, 'Minion did not return. [No accepted key has this id]');

export const UNJUDGED =
  'the target reads a decrypted value, or grains or pillar that the master lacks';

export const unjudgedMinion = (id: string): MinionAnswer =>
  absence(id, `Minion did not return. [Not sent]\nIt was left out, as ${UNJUDGED}.`);

export function absentMinion(id: string, standing: Standing, jid: string): MinionAnswer {
  if (standing === 'never delivered') return absence(id, 'Minion did not return. [Not connected]');
  if (standing === 'interrupted') {
    return absence(
      id,
      'Minion did not return. [Interrupted]\nIt started the job, and came back with no record of it.',
    );
  }
  const news = {
    queued: '[Queued]\nThe job is waiting for it to connect.',
    running: '[No response]\nIt has started the job.',
    returned: '[No response]\nIts return is no longer kept.',
    unknown: '[No response]\nIt was sent the job, and has not said whether it started it.',
  }[standing];
  return absence(
    id,
    `Minion did not return. ${news} To see a later return, run:\n\nbrine-run jobs.lookup_jid ${jid}`,
  );
}
