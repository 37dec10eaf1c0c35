// `attrs` and `selinux`: what a file has besides its content, owner and mode.
import { BrineError, isExpected, messageOf } from '@brine/common/errors/error.ts';
import { linkEnd } from '@brine/common/files/atomic-write.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { change, type Applied, type Plan } from '../../define/define-state.ts';
import { flagChanges, readFlags, setFlags } from '../../host/files/inode-flags.ts';
import { readSecurityContext, setSecurityContext } from '../../host/files/selinux.ts';
import type { SecurityContext } from '../../host/files/selinux.ts';
import { entryAt } from '../../host/files/status.ts';
import type { Host } from '../../host/host.ts';
import type { attributeParameters } from './parameters.ts';
import { commentsFor } from './whole-file.ts';

export interface FileAttributes extends Arguments<typeof attributeParameters> {
  readonly name: string;
  readonly follow_symlinks: boolean;
}

const PARTS = [
  ['seuser', 'User'],
  ['serole', 'Role'],
  ['setype', 'Type'],
  ['serange', 'Range'],
] as const;

/** These flags forbid any other change to the file. */
const LOCKING = /[ia]/g;

/** The whole context that the file should have, and how that differs. Undefined if it does not. */
async function surveyContext(
  host: Host,
  path: string,
  { selinux }: FileAttributes,
): Promise<{ wanted: SecurityContext; report: Dict } | undefined> {
  if (!PARTS.some(([key]) => selinux?.[key])) return undefined;
  const old = await readSecurityContext(host, path);
  const wanted = { ...old };
  for (const [key] of PARTS) wanted[key] = selinux?.[key] ?? old[key];
  const differing = PARTS.filter(([key]) => wanted[key] !== old[key]);
  if (differing.length === 0) return undefined;
  const show = (context: SecurityContext): string =>
    differing.map(([key, title]) => `${title}: ${context[key]}`).join(' ');
  return { wanted, report: dict({ Old: show(old), New: show(wanted) }) };
}

const flagReport = (old: string | undefined, wanted: string | undefined): Dict | undefined =>
  old !== undefined && wanted !== undefined && flagChanges(old, wanted).length > 0
    ? dict({ old, new: wanted })
    : undefined;

/** Gives the file its context and then its flags, and notes each change in `changes`. */
async function setAttributes(
  host: Host,
  path: string,
  file: FileAttributes,
  oldFlags: string | undefined,
  changes: Dict,
): Promise<void> {
  const { attrs } = file;
  if (!entryAt(path)?.isFile())
    throw new BrineError(`attrs and selinux need a regular file, which ${path} is not`);
  const context = await surveyContext(host, path, file);
  if (context) {
    await setSecurityContext(host, path, context.wanted);
    changes.set('selinux', context.report);
  }
  if (attrs === undefined) return;
  const report = flagReport(oldFlags ?? (await readFlags(host, path)), attrs);
  await setFlags(host, path, attrs);
  // A file system may drop a flag that it lacks, and report no error.
  if (flagChanges(await readFlags(host, path), attrs).length > 0)
    throw new BrineError(`Failed to change attributes to ${attrs}`);
  if (report) changes.set('attrs', report);
}

/** Adds the file's flags and SELinux context to the plan for its content, owner and mode. */
export async function planAttributes(plan: Plan, file: FileAttributes, host: Host): Promise<Plan> {
  if (file.attrs === undefined && !file.selinux) return plan;
  if (plan.kind === 'settled' && !plan.result) return plan;
  const path = file.follow_symlinks ? linkEnd(file.name) : file.name;
  const exists = entryAt(path)?.isFile() ?? false;
  const oldFlags = exists && file.attrs !== undefined ? await readFlags(host, path) : undefined;
  const context = exists ? await surveyContext(host, path, file) : undefined;
  const own = dict({ attrs: flagReport(oldFlags, file.attrs), selinux: context?.report });
  if (plan.kind === 'settled' && exists && own.size === 0) return plan;

  async function apply(): Promise<Applied> {
    if (oldFlags?.match(LOCKING)) await setFlags(host, path, oldFlags.replace(LOCKING, ''));
    let applied: Applied | undefined;
    const changes = new Dict();
    try {
      applied = (plan.kind === 'change' ? await plan.apply() : undefined) ?? {};
      for (const [key, value] of applied.changes ?? plan.changes) changes.set(key, value);
      await setAttributes(host, path, file, oldFlags, changes);
      return { ...applied, changes };
    } catch (error) {
      // Also when the job was stopped, the file must not stay unlocked.
      if (oldFlags) await setFlags({ ...host, signal: undefined }, path, oldFlags);
      if (!applied || !isExpected(error)) throw error;
      return { result: false, changes, comment: messageOf(error) };
    }
  }

  const comments =
    plan.kind === 'change'
      ? { would: plan.would, did: plan.did, cosmetic: plan.cosmetic && own.size === 0 }
      : commentsFor(file.name);
  return change(new Dict([...plan.changes, ...own]), comments, apply);
}
