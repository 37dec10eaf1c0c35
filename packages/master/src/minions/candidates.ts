import { Script, createContext, type Context } from 'node:vm';
import { hasCode } from '@brine/common/errors/error.ts';
import { withTrusted } from '@brine/common/pillar/approval/changed-grains.ts';
import { decode } from '@brine/common/protocol/codec.ts';
import { BadTarget } from '@brine/common/targeting/compound.ts';
import { ReadsSecret } from '@brine/common/targeting/match-data.ts';
import type { Candidate, Matcher } from '@brine/common/targeting/matcher.ts';
import { mapping } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import { readApproval } from '../store/approvals.ts';
import { readMinions } from '../store/minions.ts';
import type { Database } from '../store/schema.ts';

const TIME_LIMIT_MS = 1000;
const NO_DATA = new Dict();

const call = new Script('work()');
let sandbox: Context | undefined;

/** Bounds the matching of a target, which may hold many patterns against many values. */
export function withinTime<T>(work: () => T): T {
  sandbox ??= createContext();
  sandbox.work = work;
  try {
    return call.runInContext(sandbox, { timeout: TIME_LIMIT_MS }) as T;
  } catch (error) {
    // The error is of the sandbox's own class.
    if (!hasCode(Object.assign(new Error(), error), 'ERR_SCRIPT_EXECUTION_TIMEOUT')) throw error;
    throw new BadTarget(`matching it took over ${TIME_LIMIT_MS} ms`);
  } finally {
    sandbox.work = undefined;
  }
}

/** The minions among `ids` for which the store has the grains or pillar that a target `needs`. */
export async function candidatesAmong(
  db: Database,
  ids: readonly string[],
  needs: Matcher['needs'],
): Promise<(Candidate & { stamp: string })[]> {
  if (needs.size === 0)
    return ids.map((id) => ({ id, stamp: '', grains: NO_DATA, pillar: NO_DATA }));
  const decoded = (bytes?: Uint8Array | null): Dict =>
    bytes ? mapping.parse(decode(bytes)) : NO_DATA;
  const columns = [...needs];
  return (await readMinions(db, ids, columns))
    .filter((minion) => columns.every((column) => minion[column]))
    .map(({ id, stamp, grains, pillar }) => ({
      id,
      stamp,
      grains: decoded(grains),
      pillar: decoded(pillar),
      masked: true,
    }));
}

/** Whether a minion matches, or undefined if only its secrets could tell. */
export function judge(matches: Matcher['matches'], minion: Candidate): boolean | undefined {
  try {
    return matches(minion);
  } catch (error) {
    if (error instanceof ReadsSecret) return undefined;
    throw error;
  }
}

/** A minion's grains as they were last approved, but for those that are `trusted` as reported. */
export async function approvedGrains(
  db: Database,
  { id, grains }: Candidate,
  trusted: readonly string[],
): Promise<Dict> {
  const approval = await readApproval(db, id);
  return approval ? withTrusted(mapping.parse(decode(approval.grains)), grains, trusted) : grains;
}

/** The minion that will see an answer. `grains` are newer than the stored ones. */
export interface Reader {
  readonly id: string;
  readonly grains?: Dict;
  /** Globs of the grains that count without approval. */
  readonly trusted: readonly string[];
}

/** The reader, as a target sees it. */
export async function viewOf(
  db: Database,
  { id, grains }: Reader,
  needs: Matcher['needs'],
): Promise<Candidate | undefined> {
  const lacking = new Set([...needs].filter((column) => column === 'pillar' || !grains));
  const [stored] = await candidatesAmong(db, [id], lacking);
  return stored && grains ? { ...stored, grains: new Dict([...grains, ['id', id]]) } : stored;
}

/** Whether the reader matches by the grains that it just sent. Undefined if it sent none. */
export async function readerMatches(
  db: Database,
  matcher: Matcher,
  reader?: Reader,
): Promise<boolean | undefined> {
  const view =
    reader?.grains && matcher.needs.has('grains') && (await viewOf(db, reader, matcher.needs));
  return view ? withinTime(() => judge(matcher.matches, view)) : undefined;
}
