// The steps that masters take by themselves during a fault run: reactions and rollouts.
import { join } from 'node:path';
import { dict } from '../../packages/common/src/values/value.ts';
import { specOf } from '../../packages/master/src/jobs/describe.ts';
import { Progress } from '../../packages/master/src/rollouts/progress.ts';
import { allRollouts, openRollouts } from '../../packages/master/src/rollouts/queries.ts';
import { allJobs } from '../../packages/master/src/store/jobs.ts';
import type { Database } from '../../packages/master/src/store/schema.ts';
import { until, type Fleet } from './fleet.ts';
import { controlOf, linesIn } from './jobs.ts';

/** Answers each return of a `cmd.run` with a job that names it. */
export const REACTOR = {
  config: { reactor: [{ 'salt/job/*/ret/*': ['@ROOT@/react.sls'] }] },
  files: {
    'react.sls': `{% if data.fun == 'cmd.run' %}
answer: {local.test.echo: [tgt: {{ data.id }}, arg: ['{{ data.jid }} {{ data.id }}']]}
{% endif %}`,
  },
};

/** Each minion marks its own file with `name`. */
export function startRollout(fleet: Fleet, { client }: ReturnType<typeof controlOf>, name: string) {
  const command = `echo ${name} >> ${fleet.root}/{{ grains.id }}/rolled; sleep 0.2`;
  return client.ask(
    'startRollout',
    {
      target: '*',
      targetType: 'glob',
      calls: [{ fun: 'cmd.run', args: [command], kwargs: dict({ template: 'jinja' }) }],
      timeoutMs: 60_000,
      deliverWithinMs: 3_600_000,
      batch: '2',
    },
    { sender: { user: name, via: 'cli' } },
  );
}

async function auditRollouts(fleet: Fleet, db: Database, violations: string[]) {
  let turns = 0;
  for (const { id, ended } of await allRollouts(db)) {
    if (ended === null) violations.push(`rollout ${id} has not ended`);
    const { plan, done } = await Progress.read(db, id);
    for (const minion of plan.minions) {
      const marks = linesIn(join(fleet.minion(minion).root, 'rolled'));
      const runs = marks.filter((mark) => mark === plan.spec.user).length;
      const { outcome = 'not sent' } = done.get(minion) ?? {};
      turns += runs;
      if (runs > 1 || outcome === 'not sent' || (outcome === 'succeeded' && runs === 0))
        violations.push(
          `rollout ${id} ran ${runs} times on ${minion}, which is said to be ${outcome}`,
        );
    }
  }
  return turns;
}

async function auditReactions(db: Database, violations: string[]) {
  const calls = (await allJobs(db)).map((job) => ({ jid: job.jid, ...specOf(job).calls[0]! }));
  const commands = new Set(calls.filter(({ fun }) => fun === 'cmd.run').map(({ jid }) => jid));
  const answers = calls.filter(({ fun }) => fun === 'test.echo').map(({ args }) => args[0]);
  const returns = db
    .selectFrom('deliveries')
    .select(['jid', 'minion'])
    .where('value', 'is not', null);
  for (const { jid, minion } of await returns.execute()) {
    const count = answers.filter((text) => text === `${jid} ${minion}`).length;
    if (commands.has(jid) && count !== 1)
      violations.push(`the return of ${jid} on ${minion} has ${count} reactions`);
  }
  return answers.length;
}

export async function auditSteps(fleet: Fleet, db: Database) {
  const queued = () => db.selectFrom('reactions').select('id').execute();
  const idle = async () => (await openRollouts(db)).length + (await queued()).length === 0;
  // What is left undone is reported below.
  await until('rollouts and reactions are over', idle, 120_000).catch(() => {});
  const violations: string[] = [];
  const rolloutTurns = await auditRollouts(fleet, db, violations);
  return { rolloutTurns, reactions: await auditReactions(db, violations), violations };
}
