import { batches } from '@brine/common/async/batches.ts';
import { BadConfig } from '@brine/common/config/faults.ts';
import { checkReport, reportAsValue, SEVERITIES } from '@brine/common/output/findings.ts';
import type { CheckReport, Finding } from '@brine/common/output/findings.ts';
import { resolveRequest } from '@brine/common/pillar/request.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { flag, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { checkInstallation } from '@brine/minion/context/embed.ts';
import { resolveTarget } from '../../minions/resolve-target.ts';
import { RenderPool } from '../../render/pool.ts';
import { readApproval } from '../../store/approvals.ts';
import { readMinions } from '../../store/minions.ts';
import { defineRunner } from '../define.ts';
import { runnerForTemplates } from '../run.ts';
import { MASTER_KNOWLEDGE } from './master-check.ts';

export { drift } from './drift/index.ts';
export { event } from './event.ts';
export {
  orchestrate,
  orchestrate as orch,
  orchestrate as sls,
  orchestrate_high,
  orchestrate_show_sls,
  orchestrate_show_sls as orch_show_sls,
} from './orchestrate.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    'Run orchestrations, check the states of many minions, find the minions that have drifted from their states, and listen to events.',
  example: `
brine-run state.orchestrate deploy pillar='{version: v7}'
brine-run state.check '*'
brine-run state.drift 'web*'`,
  guide: 'orchestration.md',
};

const MINIONS_AT_ONCE = 32;

const NO_GRAINS: CheckReport = {
  errors: [],
  warnings: [],
  unchecked: [
    {
      file: null,
      line: null,
      message: 'the master has no grains or pillar of the minion to go by',
    },
  ],
  states: 0,
};

/** Joins minions' reports, so that a problem which many share is listed once. */
class FleetReport {
  readonly #minionsOf = new Map<string, string[]>();

  /** `report` starts with the findings that are about no one minion. */
  constructor(readonly report: CheckReport) {}

  add(id: string, own: CheckReport): void {
    this.report.states += own.states;
    for (const severity of SEVERITIES)
      for (const finding of own[severity]) this.#add(id, this.report[severity], finding);
  }

  #add(id: string, list: Finding[], finding: Finding): void {
    const key = JSON.stringify(finding);
    const minions = this.#minionsOf.get(key) ?? [];
    if (minions.length === 0) list.push({ ...finding, minions });
    this.#minionsOf.set(key, minions);
    minions.push(id);
  }
}

export const check = defineRunner({
  summary:
    "Report every problem in the master's config, schedule and reactor files, and in the pillar and states of the minions that match, with file and line. It contacts no minion, and uses the grains that each last reported. It exits with 1 if there is an error.",
  args: {
    tgt: scalarText
      .or(oneOrMany(scalarText))
      .optional()
      .describe(
        'The minions whose pillar and states to check, such as `web*`. Without it, only the master is checked.',
      ),
    mods: oneOrMany(scalarText)
      .default([])
      .describe(
        "The SLS files to check, such as `web,db`. Without any, it checks each minion's highstate.",
      ),
    tgt_type: scalarText
      .default('glob')
      .describe('How to read `tgt`, such as `glob`, `list`, `grain` or `compound`.'),
    saltenv: scalarText
      .optional()
      .describe(
        "The environment of the state tree to check, in place of the master's setting `saltenv`.",
      ),
    pillarenv: scalarText
      .optional()
      .describe('Compile pillar from this environment of `pillar_roots` alone.'),
    strict: flag
      .optional()
      .describe(
        'Count an unknown argument of a state as an error, not a warning. Without it, the setting `state_strict_args` applies.',
      ),
  },
  effect: 'reads',
  async run(args, context) {
    const { loaded, config, store, log } = context;
    const fleet = new FleetReport(await checkInstallation(loaded, MASTER_KNOWLEDGE));
    const { minions: matched, unjudged } =
      args.tgt === undefined
        ? { minions: [], unjudged: [] }
        : await resolveTarget(context, { target: args.tgt, targetType: args.tgt_type });
    if (args.tgt !== undefined && matched.length === 0) {
      const faults = fleet.report.errors.map(({ file, line, message }) => ({
        message,
        place: file === null ? undefined : { file, line: line ?? undefined },
      }));
      throw new BadConfig([...faults, { message: 'No minions matched the target.' }]);
    }

    const options = { mods: args.mods.flatMap((names) => names.split(',')), strict: args.strict };
    const pool = new RenderPool(loaded, log, runnerForTemplates(context));
    async function checkOne(id: string): Promise<[string, CheckReport]> {
      const [stored] = await readMinions(store.db, [id], ['grains']);
      if (!stored?.grains) return [id, NO_GRAINS];
      const request = resolveRequest(args, config);
      const approval = await readApproval(store.db, id);
      const trusted = config.pillar_trust.grains;
      const approved = approval && { ...request, grains: approval.grains, trusted, calls: [] };
      const report = await pool.check({ ...options, id, grains: stored.grains, request, approved });
      return [id, checkReport.parse(report)];
    }
    try {
      for (const batch of batches(matched, MINIONS_AT_ONCE)) {
        for (const [id, report] of await Promise.all(batch.map(checkOne))) fleet.add(id, report);
      }
    } finally {
      await pool.close();
    }
    for (const id of unjudged) fleet.add(id, NO_GRAINS);
    const { report } = fleet;
    return {
      value: reportAsValue(report),
      retcode: Number(report.errors.length > 0),
      out: 'findings',
    };
  },
});
