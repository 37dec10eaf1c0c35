import * as z from 'zod';
import { BrineError, failureOf } from '@brine/common/errors/error.ts';
import { noEffect, unsupported } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { flag, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import {
  change,
  changeWithoutPreview,
  defineState,
  failed,
  unchanged,
  type Plan,
} from '../define/define-state.ts';
import { accountName } from '../host/accounts/parameters.ts';
import { changesTable, readCrontab, readTable, writeCrontab } from '../host/cron/crontab.ts';
import {
  cronCommand,
  jobIdentifier,
  noteParameters,
  specialTime,
  timeParameters,
  variableName,
  variableText,
} from '../host/cron/job.ts';
import type { CronTable, Edit } from '../host/cron/table.ts';
import { diffStandIn } from '../host/files/diff-privacy.ts';
import { unifiedDiff } from '../host/files/diff.ts';
import { plainText, withFinalNewline } from '../host/files/edit/text-file.ts';
import { redacted } from '../host/network/web-address.ts';
import { optionalName } from '../host/parameters.ts';
import { readSource, scriptParameters } from '../sources/script.ts';

export const moduleDoc: ModuleDoc = {
  summary: "Jobs and environment variables in users' crontabs.",
  example: `
nightly-backup:
  cron.present:
    - name: /usr/local/bin/backup
    - identifier: backup
    - hour: 2
    - minute: random`,
  guide: 'accounts.md#cron',
  differences: [
    'An edit rewrites only the lines that it changes. Salt reformats the crontab.',
    'A line break in a value is an error, except in `comment`. Salt adds lines to the crontab.',
  ],
};

const user = accountName.default('root').describe('The user whose crontab it is.');
const jobArgs = {
  name: cronCommand.describe("The job's command line."),
  user,
  identifier: z
    .union([z.literal(false), jobIdentifier], 'expected a single line')
    .default(false)
    .describe(
      'A name that identifies the job, so that a new command replaces the old one rather than add a second job. False uses the command as the identifier, and None writes no identifier.',
    ),
  special: specialTime
    .optional()
    .describe('A time such as `@reboot` or `@daily`, in place of the five time fields.'),
};

async function planEdit(
  kind: 'Cron' | 'Cron env',
  args: { name: string; user: string },
  edit: (table: CronTable) => Edit,
): Promise<Plan> {
  const table = await readTable(args.user);
  const outcome = edit(table);
  const [would, did] = {
    new: ['is set to be added', `added to ${args.user}'s crontab`],
    updated: ['is set to be updated', 'updated'],
    removed: ['is set to be removed', `removed from ${args.user}'s crontab`],
    present: ['already present', 'already present'],
    absent: ['is absent', 'already absent'],
  }[outcome];
  const subject = `${kind} ${args.name}`;
  const comments = { would: `${subject} ${would}`, did: `${subject} ${did}` };
  if (!changesTable(outcome)) return unchanged(comments.did, comments.would);
  return change(new Dict(), comments, async () => {
    const fault = await failureOf(writeCrontab(args.user, table.bytes()));
    if (!fault) return { changes: new Dict([[args.user, args.name]]) };
    throw new BrineError(`${subject} for user ${args.user} failed to commit with error \n${fault}`);
  });
}

export const present = defineState({
  summary: "Keep a job in a user's crontab.",
  args: { ...jobArgs, ...timeParameters, ...noteParameters },
  differences: [
    "A time such as `'10:20'`, or a numeric identifier, settles after one run. Salt reports a change in every run.",
  ],
  plan(args) {
    const identifier = args.identifier === false ? args.name : args.identifier;
    return planEdit('Cron', args, (table) => table.setJob({ ...args, cmd: args.name, identifier }));
  },
});

export const absent = defineState({
  summary: "Keep a managed job out of a user's crontab. A line above the marker is never removed.",
  args: {
    ...jobArgs,
    ...Object.fromEntries(
      Object.keys({ ...timeParameters, ...noteParameters }).map((key) => [key, noEffect]),
    ),
    identifier: jobArgs.identifier.describe(
      'The identifier of the job to remove. False uses the command as the identifier. A job that has none is found by `name` in any case.',
    ),
    special: jobArgs.special.describe('Remove the job only if this is its time, such as `@daily`.'),
  },
  differences: [
    'A job with a time such as `@daily` is removed even without `special`. Salt leaves it, and reports it absent.',
  ],
  plan(args) {
    const { name, identifier, special } = args;
    return planEdit('Cron', args, (table) =>
      table.removeJob(
        name,
        identifier === false ? name : identifier,
        ({ when }) => !special || when[0] === special,
      ),
    );
  },
});

export const env_present = defineState({
  summary: "Keep an environment variable in a user's crontab, above the managed jobs.",
  args: {
    name: variableName.describe("The variable's name, such as `MAILTO`."),
    value: variableText.describe('The value, on one line. Empty text is written as `""`.'),
    user,
  },
  differences: [
    'An empty or numeric value settles after one run. Salt reports a change in every run.',
  ],
  plan: (args) => planEdit('Cron env', args, (table) => table.setVariable(args.name, args.value)),
});

export const env_absent = defineState({
  summary: "Keep a managed environment variable out of a user's crontab.",
  args: { name: variableName.describe('The name of the variable to remove.'), user },
  plan: (args) => planEdit('Cron env', args, (table) => table.removeVariable(args.name)),
});

export const file = defineState({
  summary: "Keep a user's whole crontab the same as a source file.",
  args: {
    name: scalarText.describe("The source's `salt://` or web address, or its path on the minion."),
    source_hash: optionalName.describe(
      'The sum that the source must have, such as `sha256=SUM`, or the address of a file of sums.',
    ),
    source_hash_name: optionalName.describe(
      "The name under which the file of sums lists the source, if that is not the source's own name.",
    ),
    user,
    template: optionalName.describe('Render the source as a template, with `jinja` or `py`.'),
    context: scriptParameters.context,
    replace: flag.default(true).describe('With False, a user who already has a crontab keeps it.'),
    defaults: scriptParameters.defaults,
    backup: unsupported,
    show_changes: flag
      .optional()
      .describe(
        'True shows the diff in the result, and False hides it. Otherwise it is shown, unless the result goes to a master.',
      ),
  },
  differences: [
    "`changes` holds only `diff`. For another user's crontab, Salt adds the `user` and `group` of a temporary file.",
  ],
  async plan(args, context) {
    const current = await readCrontab(args.user);
    if (!args.replace && current.length > 0) {
      return unchanged(`User ${args.user} already has a crontab. No changes made`);
    }
    const options = { ...args, hash: args.source_hash, hashName: args.source_hash_name };
    const source = await readSource(context, args.name, options);
    if (!source)
      return failed(`Source file ${redacted(args.name)} not found in saltenv '${context.saltenv}'`);
    // Cron would take a byte order mark or a carriage return for part of a job.
    const table = Buffer.from(withFinalNewline(plainText(source)), 'latin1');
    if (table.equals(current))
      return unchanged(`Crontab for user ${args.user} is in the correct state`);
    // Only its user can read a crontab.
    const diff =
      diffStandIn(context, args, () => false) ??
      unifiedDiff(current.toString() || '\n', table.toString());
    const would = `The following values are set to be changed:\ndiff: ${diff}\n`;
    const did = `Crontab for user ${args.user} was updated`;
    return changeWithoutPreview(dict({ diff }), { would, did }, () =>
      writeCrontab(args.user, table),
    );
  },
});
