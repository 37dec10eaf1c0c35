import { MASK, SecretSet } from '@brine/common/log/secret-set.ts';
import type { StartNotice } from '@brine/common/protocol/events.ts';
import { functionAndArguments, type JobSpec } from '@brine/common/protocol/job.ts';
import { str } from '@brine/common/values/repr.ts';
import { dict, type Value } from '@brine/common/values/value.ts';
import type { EventBus } from '../events/bus.ts';
import { noteFired } from '../events/queries.ts';
import { findJob, type ReturnOf } from '../store/jobs.ts';
import type { Database } from '../store/schema.ts';
import { specOf, valueOf } from './describe.ts';
import { recordFailures } from './failure-events.ts';

/** The most secrets times bytes to search. A minion chooses both, and could stall the master. */
const MAX_MASKING_WORK = 100_000_000;

/** An event's copy of a return. One whose secrets would take too long to find is left out whole. */
function maskedReturn({ value, secrets = [] }: ReturnOf): Value {
  if (secrets.length * value.length > MAX_MASKING_WORK) return MASK;
  return new SecretSet(secrets).maskValue(valueOf(value).value);
}

function maskedCall(spec: JobSpec): { fun: Value; arg: Value; metadata: Value | undefined } {
  const { fun, arg } = functionAndArguments(spec);
  const secrets = new SecretSet(spec.secrets);
  const metadata = spec.metadata && secrets.maskValue(spec.metadata);
  return { fun, arg: secrets.maskValue(arg), metadata };
}

export async function recordNewJob(
  db: Database,
  events: EventBus,
  {
    jid,
    spec,
    minions,
    missing,
  }: { jid: string; spec: JobSpec; minions: string[]; missing: string[] },
): Promise<void> {
  const { target: tgt, targetType: tgt_type, user } = spec;
  await events.record(db, jid, () => dict({ minions }), jid);
  const fields = { jid, tgt, tgt_type, ...maskedCall(spec), user, minions, missing };
  await events.record(db, `salt/job/${jid}/new`, () => dict(fields), jid);
}

export async function recordReturns(
  db: Database,
  events: EventBus,
  returns: readonly ReturnOf[],
  more: Readonly<Record<string, Value | undefined>> = {},
): Promise<void> {
  const specs = new Map<string, JobSpec | undefined>();
  for (const returned of returns) {
    const { jid, minion: id, retcode, success } = returned;
    const tag = `salt/job/${jid}/ret/${id}`;
    if (retcode === 0 && !events.isWanted(tag)) continue;
    if (!specs.has(jid)) specs.set(jid, await findJob(db, jid).then((job) => job && specOf(job)));
    const spec = specs.get(jid);
    if (!spec) continue;
    const { fun, arg: fun_args, metadata } = maskedCall(spec);
    const fields = { id, jid, fun, fun_args, user: spec.user, metadata, ...more };
    await events.record(
      db,
      tag,
      () => dict({ ...fields, return: maskedReturn(returned), retcode, success, cmd: '_return' }),
      jid,
    );
    if (retcode !== 0) await recordFailures(events, db, { ...fields, fun: str(fun) }, returned);
  }
}

export async function recordMinionStart(
  db: Database,
  events: EventBus,
  id: string,
  start: StartNotice,
): Promise<void> {
  const tags = [`salt/minion/${id}/start`, 'minion_start'].filter((tag) => events.isWanted(tag));
  if (tags.length === 0 || !(await noteFired(db, id, start.token))) return;
  const data = `Minion ${id} started at ${new Date().toUTCString()}`;
  const grains = start.grains ? valueOf(start.grains).value : undefined;
  for (const tag of tags)
    await events.record(db, tag, () => dict({ id, tag, cmd: '_minion_event', data, grains }));
}
