import { MINION_ID } from '@brine/common/protocol/limits.ts';
import { noEffect } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { RenderPool } from '../render/pool.ts';
import { approvedSubject } from '../services/vault.ts';
import { defineRunner } from './define.ts';
import { runnerForTemplates } from './run.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'See what the master grants a minion in Vault.',
  example: `
brine-run vault.show_policies web1`,
  guide: 'secrets.md',
};

export const show_policies = defineRunner({
  summary: "Return the names of a minion's Vault policies. Vault is not asked whether they exist.",
  args: {
    minion_id: scalarText
      .refine((id) => MINION_ID.test(id), "expected one minion's id")
      .describe("The minion's id."),
    refresh_pillar: noEffect,
    expire: noEffect,
  },
  differences: [
    'The patterns see the grains that are approved, and a fresh pillar. In Salt they see what the minion last reported.',
  ],
  effect: 'reads',
  async run({ minion_id }, context) {
    const pool = new RenderPool(context.loaded, context.log, runnerForTemplates(context));
    try {
      return { value: await pool.vaultPolicies(await approvedSubject(context, minion_id)) };
    } finally {
      await pool.close();
    }
  },
});
