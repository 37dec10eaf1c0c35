import { readFileSync } from 'node:fs';
import { scalarText } from '@brine/common/values/schemas.ts';
import { dict, type Dict } from '@brine/common/values/value.ts';
import { defineFunction, type FunctionTraits } from '../define/define-function.ts';
import { accountName as user } from '../host/accounts/parameters.ts';
import { changesTable, readCrontab, readTable, writeCrontab } from '../host/cron/crontab.ts';
import {
  cronCommand as cmd,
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

export const traits: FunctionTraits = { editsFiles: true };

const identifier = jobIdentifier.default(null);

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
  summary: "A user's crontab as text.",
  args: { user },
  effect: 'reads-host',
  run: async (args) => (await readCrontab(args.user)).toString(),
});

export const list_tab = defineFunction({
  summary: "A user's managed `crons`, `special` jobs and `env`, and the lines above them, `pre`.",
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
  summary: 'A managed job, by its identifier or else its command; False if there is none.',
  args: { user, identifier, cmd: cmd.optional() },
  effect: 'reads-host',
  async run(args) {
    const found = (await readTable(args.user))
      .jobs()
      .find((job) => (args.identifier ? job.identifier === args.identifier : job.cmd === args.cmd));
    return found ? describeJob(found) : false;
  },
});

export const set_job = defineFunction({
  summary: 'Add or update a job. The answer is `new`, `updated` or `present`.',
  args: { user, ...timeParameters, cmd, ...noteParameters, identifier },
  effect: 'changes-host',
  run: (args) => edit(args.user, (table) => table.setJob(args)),
});

export const set_special = defineFunction({
  summary: '`cron.set_job` for a time such as `@reboot`.',
  args: { user, special: specialTime, cmd, ...noteParameters, identifier },
  effect: 'changes-host',
  run: (args) => edit(args.user, (table) => table.setJob(args)),
});

const anyTime = scalarText.optional();

export const rm_job = defineFunction({
  summary: 'Remove a job, if it has the times given. The answer is `removed` or `absent`.',
  args: {
    user,
    cmd,
    minute: anyTime,
    hour: anyTime,
    daymonth: anyTime,
    month: anyTime,
    dayweek: anyTime,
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
  summary: '`cron.rm_job` for a time such as `@reboot`.',
  args: { user, cmd, special: specialTime.optional(), identifier },
  effect: 'changes-host',
  run(args) {
    const fits = (job: Job): boolean =>
      isSpecial(job) && [undefined, job.when[0]].includes(args.special);
    return edit(args.user, (table) => table.removeJob(args.cmd, args.identifier, fits));
  },
});

export const set_env = defineFunction({
  summary: "Set a variable in a user's crontab.",
  args: { user, name: variableName, value: variableText },
  effect: 'changes-host',
  run: (args) => edit(args.user, (table) => table.setVariable(args.name, args.value)),
});

export const rm_env = defineFunction({
  summary: "Remove a variable from a user's crontab.",
  args: { user, name: variableName },
  effect: 'changes-host',
  run: (args) => edit(args.user, (table) => table.removeVariable(args.name)),
});

export const write_cron_file = action(
  "Replace a user's crontab with a file on this host.",
  { user, path: scalarText },
  (args) => writeCrontab(args.user, readFileSync(args.path)),
);
