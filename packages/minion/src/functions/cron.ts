import { readFileSync } from 'node:fs';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { dict, type Dict } from '@brine/common/values/value.ts';
import { defineFunction, type FunctionTraits } from '../define/define-function.ts';
import { accountName } from '../host/accounts/parameters.ts';
import { changesTable, readCrontab, readTable, writeCrontab } from '../host/cron/crontab.ts';
import {
  cronCommand,
  isSpecial,
  jobIdentifier,
  noteParameters,
  specialTime,
  TIME_FIELDS,
  timeParameters,
  variableName,
  variableText,
  type Job,
} from '../host/cron/job.ts';
import type { CronTable, Edit } from '../host/cron/table.ts';
import { action } from './succeeded.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    "Read and edit users' crontabs. Brine manages only the entries below a marker line, which it adds when it first needs it.",
  example: `
brine '*' cron.set_job root 30 2 '*' '*' '*' /usr/local/bin/backup identifier=backup
brine '*' cron.list_tab root`,
  guide: 'accounts.md#cron',
  differences: [
    'An edit rewrites only the lines that it changes. Salt reformats the crontab.',
    'A line break in a value is an error, except in `comment`. Salt adds lines to the crontab.',
  ],
};

export const traits: FunctionTraits = { editsFiles: true };

const user = accountName.describe('The user whose crontab it is.');
const cmd = cronCommand.describe("The job's command line.");
const identifier = jobIdentifier
  .default(null)
  .describe(
    'A name that identifies the job even when its command changes. A job that has none is identified by `cmd`.',
  );
const variable = variableName.describe("The variable's name, such as `MAILTO`.");

function describeJob(job: Job): Dict {
  const { when, comment, commented } = job;
  const times = (isSpecial(job) ? ['spec'] : TIME_FIELDS).map(
    (field, i) => [field, when[i]] as const,
  );
  return dict({
    ...Object.fromEntries(times),
    identifier: job.identifier,
    cmd: job.cmd,
    comment,
    commented,
  });
}

async function edit(owner: string, change: (table: CronTable) => Edit): Promise<Edit> {
  const table = await readTable(owner);
  const outcome = change(table);
  if (changesTable(outcome)) await writeCrontab(owner, table.bytes());
  return outcome;
}

export const raw_cron = defineFunction({
  summary: "Return a user's crontab as text.",
  args: { user },
  effect: 'reads-host',
  run: async (args) => (await readCrontab(args.user)).toString(),
});

export const list_tab = defineFunction({
  summary:
    "Return a user's crontab in parts: the managed jobs as `crons` and `special`, the managed variables as `env`, and the lines above the marker as `pre`.",
  args: { user },
  effect: 'reads-host',
  async run(args) {
    const table = await readTable(args.user);
    const jobs = table.jobs();
    return dict({
      pre: table.unmanaged(),
      crons: jobs.filter((job) => !isSpecial(job)).map(describeJob),
      special: jobs.filter(isSpecial).map(describeJob),
      env: table.variables().map(({ name, value }) => dict({ name, value })),
    });
  },
});
export { list_tab as ls };

export const get_entry = defineFunction({
  summary:
    'Return the times, command and comment of a managed job, or False if there is no such job.',
  args: {
    user,
    identifier: identifier.describe('The identifier of the job to find.'),
    cmd: cmd
      .optional()
      .describe('The command line of the job to find, if no `identifier` is given.'),
  },
  effect: 'reads-host',
  async run(args) {
    const found = (await readTable(args.user))
      .jobs()
      .find((job) => (args.identifier ? job.identifier === args.identifier : job.cmd === args.cmd));
    return found ? describeJob(found) : false;
  },
});

export const set_job = defineFunction({
  summary: 'Add or update a job. It returns `new`, `updated` or `present`.',
  args: { user, ...timeParameters, cmd, ...noteParameters, identifier },
  effect: 'changes-host',
  run: (args) => edit(args.user, (table) => table.setJob(args)),
});

export const set_special = defineFunction({
  summary:
    'Add or update a job that runs at a time such as `@reboot`. It returns `new`, `updated` or `present`.',
  args: {
    user,
    special: specialTime.describe('When the job runs, such as `@reboot` or `@daily`.'),
    cmd,
    ...noteParameters,
    identifier,
  },
  differences: ['For a job that is already there it returns `present`. Salt returns `updated`.'],
  effect: 'changes-host',
  run: (args) => edit(args.user, (table) => table.setJob(args)),
});

const anyTime = scalarText.optional();

export const rm_job = defineFunction({
  summary: 'Remove a job that has the five time fields. It returns `removed` or `absent`.',
  args: {
    user,
    cmd,
    minute: anyTime.describe('Remove the job only if its minute is written exactly so.'),
    hour: anyTime.describe('Remove the job only if its hour is written exactly so.'),
    daymonth: anyTime.describe(
      'Remove the job only if its day of the month is written exactly so.',
    ),
    month: anyTime.describe('Remove the job only if its month is written exactly so.'),
    dayweek: anyTime.describe('Remove the job only if its day of the week is written exactly so.'),
    identifier,
  },
  effect: 'changes-host',
  run(args) {
    const fits = (job: Job): boolean =>
      !isSpecial(job) &&
      TIME_FIELDS.every((field, i) => [undefined, job.when[i]].includes(args[field]));
    return edit(args.user, (table) => table.removeJob(args.cmd, args.identifier, fits));
  },
});
export { rm_job as rm };

export const rm_special = defineFunction({
  summary: 'Remove a job that runs at a time such as `@reboot`. It returns `removed` or `absent`.',
  args: {
    user,
    cmd,
    special: specialTime
      .optional()
      .describe('Remove the job only if this is its time, such as `@daily`.'),
    identifier,
  },
  effect: 'changes-host',
  run(args) {
    const fits = (job: Job): boolean =>
      isSpecial(job) && [undefined, job.when[0]].includes(args.special);
    return edit(args.user, (table) => table.removeJob(args.cmd, args.identifier, fits));
  },
});

export const set_env = defineFunction({
  summary:
    "Set an environment variable in a user's crontab, above the managed jobs. It returns `new`, `updated` or `present`.",
  args: {
    user,
    name: variable,
    value: variableText.describe('The value, on one line. Empty text is written as `""`.'),
  },
  effect: 'changes-host',
  run: (args) => edit(args.user, (table) => table.setVariable(args.name, args.value)),
});

export const rm_env = defineFunction({
  summary:
    "Remove a managed environment variable from a user's crontab. It returns `removed` or `absent`.",
  args: { user, name: variable },
  effect: 'changes-host',
  run: (args) => edit(args.user, (table) => table.removeVariable(args.name)),
});

export const write_cron_file = action(
  "Replace a user's whole crontab with a file on the minion. It returns whether that succeeded.",
  { user, path: scalarText.describe('The path of the file that holds the new crontab.') },
  (args) => writeCrontab(args.user, readFileSync(args.path)),
);
