import { logTo } from '@brine/common/log/log.ts';
import { changedGrains, withTrusted } from '@brine/common/pillar/approval/changed-grains.ts';
import { compileGuarded, type Guarded } from '@brine/common/pillar/approval/guard.ts';
import { resolveRequest, type CompileRequest } from '@brine/common/pillar/request.ts';
import { decode, encode } from '@brine/common/protocol/codec.ts';
import { mapping } from '@brine/common/values/schemas.ts';
import {
  callsThatSetGrains,
  grainsAfterJobs,
  type MasterHost,
  type MinionData,
} from '@brine/minion/context/embed.ts';
import type { Approved, Verdict } from './service.ts';

/** In a worker: compiles the pillar that a minion asked for, within what is approved for it. */
export async function compileForMinion(
  host: MasterHost,
  { id, grains: reported }: MinionData,
  request: CompileRequest,
  approved: Approved,
): Promise<Guarded & { verdict: Verdict }> {
  const { config, log } = host;
  const stored = mapping.parse(decode(approved.grains));
  const baseline = resolveRequest(
    { ...approved, override: request.override, ext: request.ext },
    config,
  );
  let grains = stored;
  const compile = (): Promise<Guarded> =>
    compileGuarded(
      host,
      id,
      { grains: reported, request },
      { grains: withTrusted(grains, reported, approved.trusted), request: baseline },
    );
  /** Whether the jobs that set grains in this way have approved anything. */
  async function follow(how: 'itself' | 'by-states'): Promise<boolean> {
    const calls = await callsThatSetGrains(approved.calls, how);
    if (calls.length === 0) return false;
    const before = grains;
    grains = await grainsAfterJobs(host, { id, grains }, calls, reported);
    return changedGrains(grains, before).length > 0;
  }

  await follow('itself');
  let compiled = await compile();
  // Rendering a job's states costs more than its pillar, so it waits until it would matter.
  if (compiled.unapproved.some(({ kind }) => kind === 'grain') && (await follow('by-states')))
    compiled = await compile();
  if (compiled.unapproved.length > 0) log.error(`pillar of ${id}: ${compiled.errors.join()}`);
  const verdict = {
    grains:
      grains !== stored && changedGrains(grains, stored).length > 0 ? encode(grains) : undefined,
    refused: compiled.unapproved.map(({ kind }) => kind),
  };
  return { ...compiled, verdict };
}

/** Why the minion would be refused its pillar, if it would. */
export async function refusalsOf(
  host: MasterHost,
  minion: MinionData,
  request: CompileRequest,
  approved: Approved,
): Promise<string[]> {
  if (changedGrains(minion.grains, mapping.parse(decode(approved.grains))).length === 0) return [];
  const quiet = { ...host, log: logTo('silent', () => {}) };
  const { unapproved, errors } = await compileForMinion(quiet, minion, request, approved);
  return unapproved.length > 0 ? errors : [];
}
