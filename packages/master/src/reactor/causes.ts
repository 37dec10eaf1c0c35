import { formatPlace } from '@brine/common/errors/source-error.ts';
import { conform, decode, encode } from '@brine/common/protocol/codec.ts';
import { addCause, findCause } from '../jobs/causes.ts';
import { chain, type Link, type Step } from '../render/reactor/work.ts';
import type { Database } from '../store/schema.ts';
import { addCredit, creditOf } from './queries.ts';

export function linkOf({ tag, reaction: { file, line, fun } }: Step): Link {
  return { tag, file, line, fun };
}

export const describeLink = ({ tag, fun, ...place }: Link): string =>
  `${tag} -> ${formatPlace(place)} (${fun})`;

/** Ids and lines are left out, since a template may vary them from one turn to the next. */
const isAlike = (a: Link, b: Link): boolean => a.file === b.file && a.fun === b.fun;

/** The reactions that led to a job or run, if any did. */
export async function historyOf(
  db: Database,
  jid: string | undefined,
): Promise<Pick<Step, 'root' | 'before'> | undefined> {
  const cause = jid === undefined ? undefined : await findCause(db, jid);
  return cause && { root: cause.root, before: conform(chain, decode(cause.chain)) };
}

/**
 * Within a write: records that `step` runs as `jid`, or returns the loop that it would continue. A
 * repeat is a step caused by one like itself. A chain's first steps earn `maxRepeats` credits a
 * host, and repeats spend them, so a loop that fans out ends after as much work as a simple one.
 */
export async function admit(
  db: Database,
  step: Step,
  { jid, hosts, maxRepeats }: { jid: string; hosts: number; maxRepeats: number },
): Promise<Link[] | undefined> {
  const link = linkOf(step);
  const links = [...step.before, link];
  const repeats = step.before.filter((earlier) => isAlike(earlier, link)).length;
  if (repeats > 0 && (repeats > maxRepeats || (await creditOf(db, step.root)) <= 0))
    return links.slice(step.before.findLastIndex((earlier) => isAlike(earlier, link)));
  await addCredit(db, step.root, repeats > 0 ? -hosts : hosts * maxRepeats);
  await addCause(db, { jid, root: step.root, chain: encode(links) });
  return undefined;
}
