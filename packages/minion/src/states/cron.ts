import * as z from 'zod';
import { BrineError, failureOf } from '@brine/common/errors/error.ts';
import { noEffect, unsupported } from '@brine/common/registry/bind-arguments.ts';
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

const user = accountName.default('root');
const jobArgs = {
  name: cronCommand,
  user,
  // False stands for the command, and None for no identifier.
  identifier: z.union([z.literal(false), jobIdentifier], 'expected a single line').default(false),
  special: specialTime.optional(),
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
  summary: "Keep a job in a user's crontab. It is known by `identifier`, or else by its command.",
  args: { ...jobArgs, ...timeParameters, ...noteParameters },
  plan(args) {
    const identifier = args.identifier === false ? args.name : args.identifier;
    return planEdit('Cron', args, (table) => table.setJob({ ...args, cmd: args.name, identifier }));
  },
});

export const absent = defineState({
  summary: "Keep a job out of a user's crontab.",
  args: {
    ...jobArgs,
    ...Object.fromEntries(
      Object.keys({ ...timeParameters, ...noteParameters }).map((key) => [key, noEffect]),
    ),
  },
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
  summary: "Keep a variable in a user's crontab.",
  args: { name: variableName, value: variableText, user },
  plan: (args) => planEdit('Cron env', args, (table) => table.setVariable(args.name, args.value)),
});

export const env_absent = defineState({
  summary: "Keep a variable out of a user's crontab.",
  args: { name: variableName, user },
  plan: (args) => planEdit('Cron env', args, (table) => table.removeVariable(args.name)),
});

export const file = defineState({
  summary: "Keep a user's whole crontab the same as the source `name`.",
  args: {
    name: scalarText,
    source_hash: optionalName,
    source_hash_name: optionalName,
    user,
    template: optionalName,
    context: scriptParameters.context,
    replace: flag.default(true),
    defaults: scriptParameters.defaults,
    backup: unsupported,
    show_changes: flag.optional(),
  },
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
