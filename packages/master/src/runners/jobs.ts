import { BrineError } from '@brine/common/errors/error.ts';
import { keepSecrets } from '@brine/common/log/secrets.ts';
import { timeOfJid } from '@brine/common/protocol/jid.ts';
import { functionAndArguments, type JobSpec, type Return } from '@brine/common/protocol/job.ts';
import { noEffect, unsupported } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { globMatcher } from '@brine/common/text/glob.ts';
import { equals } from '@brine/common/values/compare.ts';
import { str } from '@brine/common/values/repr.ts';
import { flag, mapping, oneOrMany, scalarText, whole } from '@brine/common/values/schemas.ts';
import { Dict, dict, type Value } from '@brine/common/values/value.ts';
import { absentMinion, answerFrom } from '../client/answers.ts';
import type { Standing } from '../control/standing.ts';
import { specOf, standingOf } from '../jobs/describe.ts';
import { attemptsOf, findRollout } from '../rollouts/queries.ts';
import {
  allJobs,
  deliveriesOf,
  findJob,
  newestJobs,
  readReturn,
  runningJids,
} from '../store/jobs.ts';
import type { Database } from '../store/schema.ts';
import { defineRunner } from './define.ts';
import { isAbandonedRun } from './run-queries.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    'Look up the jobs that the master has sent, and their results. A job is known by its id, the jid, and is kept for `keep_jobs_seconds`.',
  example: `
brine-run jobs.list_jobs search_function='state.*'
brine-run jobs.lookup_jid 20260301120000123456`,
  differences: [
    'An unknown jid is an error, with the exit code 1. Salt exits with 0.',
    'Of the runs of runners, only orchestrations and those started with `--async` are kept, and `jobs.list_jobs` and `jobs.active` list them. Salt keeps all runs, and lists none.',
  ],
};

const jobId = scalarText.describe('The id of a job or of a rollout, as `brine --async` prints it.');
const stock = { ext_source: unsupported, display_progress: noEffect };
const globs = oneOrMany(scalarText).optional();
const time = scalarText
  .transform((text) => Date.parse(/\d:\d\d(:[\d.]+)?$/.test(text) ? `${text} UTC` : text))
  .refine((ms) => !Number.isNaN(ms), 'expected a time, such as 2026-12-25 12:00')
  .optional();

interface Outcome {
  readonly id: string;
  readonly standing: Standing;
  readonly returned: Return | undefined;
}

interface Found {
  readonly spec: JobSpec;
  readonly outcomes: Outcome[];
}

export function heading(jid: string, spec: JobSpec): Dict {
  // A runner's return is sent as an event, where these must be masked.
  keepSecrets(spec.secrets ?? []);
  const { fun, arg } = functionAndArguments(spec);
  return dict({
    Function: fun,
    Arguments: arg,
    Target: spec.target,
    'Target-type': spec.targetType,
    User: spec.user,
    StartTime: timeOfJid(jid),
    Metadata: spec.metadata,
  });
}

/** A rollout reads as one job, since its id is what `brine --async` prints as the jid. */
async function lookUpRollout(db: Database, rollout: string): Promise<Found> {
  const { Progress } = await import('../rollouts/progress.ts');
  const { plan, waiting, active, done } = await Progress.read(db, rollout);
  const outcomes: Outcome[] = [];
  for (const id of plan.minions) {
    const jid = (active.get(id) ?? done.get(id))?.jid;
    const [attempt] = jid ? await attemptsOf(db, jid, [id]) : [];
    const status = attempt?.status ?? (waiting.has(id) ? 'queued' : 'undelivered');
    const returned = jid ? await readReturn(db, jid, id) : undefined;
    outcomes.push({ id, standing: standingOf(status, { deadline: Infinity }), returned });
  }
  return { spec: plan.spec, outcomes };
}

async function lookUp(db: Database, jid: string): Promise<Found> {
  const job = await findJob(db, jid);
  if (!job && (await findRollout(db, jid))) return lookUpRollout(db, jid);
  if (!job) throw new BrineError(`there is no job ${jid}; it may have expired`);
  const outcomes: Outcome[] = [];
  for (const delivery of await deliveriesOf(db, jid)) {
    const { minion: id, status } = delivery;
    outcomes.push({
      id,
      standing: isAbandonedRun(delivery, job) ? 'interrupted' : standingOf(status, job),
      returned: await readReturn(db, jid, id),
    });
  }
  return { spec: specOf(job), outcomes };
}

const byMinion = (outcomes: Outcome[], show: (outcome: Outcome) => Value): Dict =>
  new Dict(outcomes.map((outcome) => [outcome.id, show(outcome)]));

const succeeded = ({ id, returned }: Outcome): boolean =>
  returned !== undefined && answerFrom(id, returned).retcode === 0;

export const lookup_jid = defineRunner({
  summary: 'Return what each minion answered to a job.',
  args: {
    jid: jobId,
    ext_source: unsupported,
    returned: flag.default(true).describe('Include the minions that have answered.'),
    missing: flag
      .default(false)
      .describe(
        'Include the minions that have not answered, each with the reason. Otherwise a warning counts them.',
      ),
    display_progress: noEffect,
  },
  differences: [
    'The result of an orchestration is displayed as a state run. Salt displays it as nested data. The JSON is the same, except that Brine has no `_stamp`.',
  ],
  effect: 'reads',
  async run({ jid, returned, missing }, { store, log }) {
    const { outcomes } = await lookUp(store.db, jid);
    const shown = outcomes.filter((outcome) => (outcome.returned ? returned : missing));
    const hidden = missing ? 0 : outcomes.filter((outcome) => !outcome.returned).length;
    if (hidden > 0)
      log.warn(`${hidden} of ${outcomes.length} minions have not returned; see jobs.status ${jid}`);
    const value = byMinion(shown, (outcome) =>
      outcome.returned
        ? answerFrom(outcome.id, outcome.returned).value
        : absentMinion(outcome.id, outcome.standing, jid).value,
    );
    const isStateRun =
      shown.length > 0 && shown.every((outcome) => outcome.returned?.out === 'highstate');
    return { value, out: isStateRun ? 'highstate' : 'nested' };
  },
});

export const status = defineRunner({
  summary:
    'Return the state of a job on each minion: `queued`, `running`, `returned`, `interrupted`, `never delivered`, or `unknown` if it was sent and the minion has not confirmed that.',
  args: { jid: jobId },
  effect: 'reads',
  run: async ({ jid }, { store }) => ({
    value: byMinion((await lookUp(store.db, jid)).outcomes, ({ standing }) => standing),
  }),
});

export const exit_success = defineRunner({
  summary:
    'Return True for each minion that has finished a job without error, and False for each other one.',
  args: { jid: jobId, ext_source: unsupported },
  effect: 'reads',
  run: async ({ jid }, { store }) => ({
    value: byMinion((await lookUp(store.db, jid)).outcomes, succeeded),
  }),
});

function resultsOf(outcomes: Outcome[]): Dict {
  const results = new Dict();
  for (const { id, returned } of outcomes) {
    if (!returned) continue;
    const { retcode, success, out } = returned;
    results.set(
      id,
      dict({
        return: answerFrom(id, returned).value,
        retcode,
        success,
        out: out === 'nested' ? undefined : out,
      }),
    );
  }
  return results;
}

export const list_job = defineRunner({
  summary:
    "Return all that is known of a job: its function, arguments, target, user and start time, and each minion's state and result.",
  args: { jid: jobId, ...stock },
  effect: 'reads',
  async run({ jid }, { store }) {
    const { spec, outcomes } = await lookUp(store.db, jid);
    const rest = dict({
      Minions: outcomes.map(({ id }) => id),
      Result: resultsOf(outcomes),
      Status: byMinion(outcomes, ({ standing }) => standing),
    });
    return { value: new Dict([['jid', jid], ...heading(jid, spec), ...rest]) };
  },
});

function anyMatch(patterns: string[] | undefined, value: Value | undefined): boolean {
  const tests = patterns?.flatMap((pattern) => pattern.split(',')).map(globMatcher);
  return !tests || [value ?? []].flat().some((item) => tests.some((matches) => matches(str(item))));
}

function anyLabel(wanted: Dict | undefined, labels: Value | undefined): boolean {
  if (!wanted?.size) return true;
  return (
    labels instanceof Dict &&
    [...wanted].some(([key, value]) => labels.has(key) && equals(labels.get(key) ?? null, value))
  );
}

export const list_jobs = defineRunner({
  summary:
    'Return the jobs that the master keeps, by jid, each with its function, arguments, target, user and start time.',
  args: {
    ext_source: unsupported,
    outputter: unsupported,
    search_metadata: mapping
      .optional()
      .describe('List only jobs whose `--metadata` has one of these keys with the same value.'),
    search_function: globs.describe(
      'List only jobs whose function matches one of these globs, such as `state.*`.',
    ),
    search_target: globs.describe(
      'List only jobs whose target, as it was written, matches one of these globs.',
    ),
    start_time: time.describe(
      'List only jobs that started at this time or later, such as `2026-12-25 12:00`. It is UTC unless it names a zone.',
    ),
    end_time: time.describe(
      'List only jobs that started at this time or earlier, written like `start_time`.',
    ),
    display_progress: noEffect,
  },
  effect: 'reads',
  async run(
    { search_function, search_target, start_time = 0, end_time = Infinity, search_metadata },
    { store },
  ) {
    const value = new Dict();
    for (const job of await allJobs(store.db)) {
      const shown = heading(job.jid, specOf(job));
      const wanted =
        anyLabel(search_metadata, shown.get('Metadata')) &&
        anyMatch(search_function, shown.get('Function')) &&
        anyMatch(search_target, shown.get('Target'));
      if (wanted && job.created >= start_time && job.created <= end_time) value.set(job.jid, shown);
    }
    return { value };
  },
});

export const active = defineRunner({
  summary:
    'Return the jobs that are still running on some minion, by jid, with the minions that are running and those that have returned.',
  args: { display_progress: noEffect },
  effect: 'reads',
  async run(_, { store }) {
    const value = new Dict();
    for (const jid of await runningJids(store.db)) {
      const [job, deliveries] = [await findJob(store.db, jid), await deliveriesOf(store.db, jid)];
      const having = (wanted: string): string[] =>
        deliveries.filter((d) => d.status === wanted).map((d) => d.minion);
      const running = having('running').map((id) => dict({ [id]: null }));
      if (job && !deliveries.some((delivery) => isAbandonedRun(delivery, job)))
        value.set(
          jid,
          heading(job.jid, specOf(job)).set('Running', running).set('Returned', having('returned')),
        );
    }
    return { value };
  },
});

async function printed(db: Database, jid: string): Promise<Dict> {
  const { spec, outcomes } = await lookUp(db, jid);
  return new Dict([[jid, heading(jid, spec).set('Result', resultsOf(outcomes))]]);
}

export const print_job = defineRunner({
  summary:
    "Return a job under its jid, with its function, arguments, target, user and start time, and each minion's result.",
  args: { jid: jobId, ext_source: unsupported },
  effect: 'reads',
  run: async ({ jid }, { store }) => ({ value: await printed(store.db, jid) }),
});

export const last_run = defineRunner({
  summary: 'Return the newest job as `jobs.print_job` does, or False if no job matches.',
  args: {
    ext_source: unsupported,
    outputter: unsupported,
    metadata: mapping
      .optional()
      .describe('Consider only jobs whose metadata has one of these keys with the same value.'),
    function: globs.describe(
      'Consider only jobs whose function matches one of these globs, such as `state.*`.',
    ),
    target: globs.describe(
      'Consider only jobs whose target, as it was written, matches one of these globs.',
    ),
    display_progress: noEffect,
  },
  effect: 'reads',
  async run(args, { store, jid }) {
    for await (const job of newestJobs(store.db)) {
      const shown = heading(job.jid, specOf(job));
      const wanted =
        anyMatch(args.function, shown.get('Function')) &&
        anyMatch(args.target, shown.get('Target')) &&
        anyLabel(args.metadata, shown.get('Metadata'));
      if (wanted && job.jid !== jid) return { value: await printed(store.db, job.jid) };
    }
    return { value: false };
  },
});

export const list_jobs_filter = defineRunner({
  summary:
    'Return a list of the most recent jobs, with the newest last. Each is as in `jobs.list_jobs`, with its jid as `JID`.',
  args: {
    count: whole.refine((n) => n >= 0, 'expected 0 or more').describe('How many jobs to list.'),
    filter_find_job: flag.default(true).describe('Leave out jobs of `saltutil.find_job`.'),
    ext_source: unsupported,
    outputter: unsupported,
    display_progress: noEffect,
  },
  effect: 'reads',
  async run({ count, filter_find_job }, { store }) {
    const found: Dict[] = [];
    for await (const job of newestJobs(store.db)) {
      if (found.length >= count) break;
      const shown = heading(job.jid, specOf(job)).set('JID', job.jid);
      if (!filter_find_job || shown.get('Function') !== 'saltutil.find_job') found.push(shown);
    }
    return { value: found.reverse() };
  },
});
