import type { Call } from '@brine/common/cli/arguments.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import type { CompileRequest } from '@brine/common/pillar/request.ts';
import { decode, encode } from '@brine/common/protocol/codec.ts';
import { matchesGlob } from '@brine/common/text/glob.ts';
import { fileRoots } from '@brine/common/trees/roots.ts';
import { str } from '@brine/common/values/repr.ts';
import { mapping } from '@brine/common/values/schemas.ts';
import { truthy } from '@brine/common/values/value.ts';
import { specOf } from '../../jobs/describe.ts';
import type { Subject, Verdict } from '../../render/service.ts';
import { readApproval } from '../../store/approvals.ts';
import type { Approval, Environments } from '../../store/approvals.ts';
import { openDeliveries } from '../../store/jobs.ts';
import { replaceApproval, type ApprovalParts } from './approval-copies.ts';

export const KINDS = ['saltenv', 'pillarenv'] as const;
const OPEN: Environments = { saltenv: null, pillarenv: null };

/** What a minion says when it asks for pillar. */
export interface Report {
  readonly id: string;
  /** Encoded. */
  readonly grains: Uint8Array;
  readonly request: CompileRequest;
  /** Whether the environments are those of its config. */
  readonly standard: boolean;
  /** The grains that the tree's `_grains` gave, once it has synced them. */
  readonly fromModules?: readonly string[];
  /** Whether its key is still the one that it logged in with. */
  isCurrent(): boolean;
}

type Change = (approval: Approval) => Approval;

/** `approval`, with these environments too. */
export function allowing(approval: Approval, more: Partial<Environments>): Approval {
  const { environments } = approval;
  const listed = (kind: keyof Environments, name = more[kind]): (string | null)[] =>
    name === undefined ? environments[kind] : [...new Set([...environments[kind], name])];
  const [saltenv, pillarenv] = [listed('saltenv'), listed('pillarenv')];
  return { ...approval, environments: { ...environments, saltenv, pillarenv } };
}

export function isApproved(
  { environments }: Approval,
  kind: keyof Environments,
  name: string | null,
): boolean {
  return name === (environments.first ?? OPEN)[kind] || environments[kind].includes(name);
}

const named = (calls: readonly Call[], kind: keyof Environments): string[] =>
  calls
    .map(({ kwargs }) => kwargs.get(kind) ?? null)
    .filter(truthy)
    .map(str);

/** Keeps, for each minion, the grains and environments that it may have pillar for. */
export class Approvals {
  constructor(private readonly parts: ApprovalParts) {}

  /** Runs `compile` with what is approved for this report, and stores what it finds. */
  async guard<T extends { verdict?: Verdict }>(
    report: Report,
    compile: (subject: Subject) => Promise<T>,
  ): Promise<T> {
    const calls = await this.#operatorsCalls(report.id);
    const approval = await this.#current(report, calls);
    const { id, request } = report;
    const trusted = (name: string | null): boolean =>
      this.parts.config.pillar_trust.environments.some((glob) => matchesGlob(glob, name ?? ''));
    // Under `pillarenv_from_saltenv`, which only the minion knows of, a job's saltenv is its pillarenv too.
    const followsSaltenv =
      request.pillarenv === request.saltenv &&
      named(calls, 'saltenv').includes(request.saltenv ?? '');
    const environment = (kind: keyof Environments): string | null =>
      followsSaltenv || isApproved(approval, kind, request[kind]) || trusted(request[kind])
        ? request[kind]
        : (approval.environments.first ?? OPEN)[kind];
    const approved = {
      grains: approval.grains,
      trusted: this.parts.config.pillar_trust.grains,
      saltenv: environment('saltenv'),
      pillarenv: environment('pillarenv'),
      calls,
    };
    const result = await compile({ id, grains: report.grains, request, approved });

    const { grains, refused = [] } = result.verdict ?? {};
    // An operator who approved others meanwhile has the last word.
    if (grains) {
      await this.#change(report, (now) =>
        Buffer.compare(now.grains, approval.grains) === 0
          ? { ...now, grains, environments: { ...now.environments, grainsRefused: undefined } }
          : now,
      );
    }
    const pending = refused.includes('grain')
      ? { grainsRefused: true }
      : { refused: { saltenv: request.saltenv, pillarenv: request.pillarenv } };
    if (refused.length > 0)
      await this.#change(report, (now) => ({
        ...now,
        environments: { ...now.environments, ...pending },
      }));
    return result;
  }

  /**
   * The calls of the operators' jobs that the minion is running. A minion can cause a reaction or
   * publish as a peer, so those do not count.
   */
  async #operatorsCalls(id: string): Promise<Call[]> {
    return (await openDeliveries(this.parts.store.db, id))
      .filter(({ status }) => status !== 'queued')
      .map(specOf)
      .flatMap(({ via = 'reactor', calls }) => (via === 'cli' || via === 'schedule' ? calls : []));
  }

  /** The stored approval, with what a first report, a first sync or a job adds to it. */
  async #current(report: Report, calls: readonly Call[]): Promise<Approval> {
    const { request, standard, fromModules } = report;
    const stored = await readApproval(this.parts.store.db, report.id);
    const changes: Change[] = [];
    if (standard && !stored?.environments.first) {
      const first = { saltenv: request.saltenv, pillarenv: request.pillarenv };
      changes.push((now) => ({ ...now, environments: { first, ...now.environments } }));
    }
    if (fromModules && !stored?.synced && (await this.#treeHasGrains())) {
      changes.push((now) => {
        const approved = mapping.parse(decode(now.grains));
        const grains = mapping.parse(decode(report.grains));
        for (const name of now.synced ? [] : fromModules)
          approved.set(name, grains.get(name) ?? null);
        return { ...now, grains: encode(approved), synced: true };
      });
    }
    for (const kind of KINDS) {
      for (const name of named(calls, kind)) {
        if (!stored || !isApproved(stored, kind, name))
          changes.push((now) => allowing(now, { [kind]: name }));
      }
    }
    if (stored && changes.length === 0) return stored;
    return this.#change(report, (now) => changes.reduce((each, change) => change(each), now));
  }

  async #treeHasGrains(): Promise<boolean> {
    const tree = fileRoots(this.parts.config);
    for (const saltenv of await tree.environments()) {
      const { files } = await tree.list(saltenv, '_grains/');
      if (files.some((name) => name.startsWith('_grains/'))) return true;
    }
    return false;
  }

  #change(report: Report, change: Change): Promise<Approval> {
    return this.parts.store.write(async (db) => {
      // The next holder of its id must inherit nothing.
      if (!report.isCurrent()) throw new BrineError('the session has ended');
      const first = {
        grains: report.grains,
        environments: { saltenv: [], pillarenv: [] },
        synced: false,
        changed: Date.now(),
      };
      const before = (await readApproval(db, report.id)) ?? first;
      const approval = change(before);
      await replaceApproval(this.parts, db, report.id, [before, approval]);
      return approval;
    });
  }
}
