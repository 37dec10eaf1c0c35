import { reportAsValue } from '@brine/common/output/findings.ts';
import { flag } from '@brine/common/values/schemas.ts';
import { defineFunction, Outcome } from '../../define/define-function.ts';
import { names } from '../../engine/name-lists.ts';
import { REQUEST } from '../../engine/request.ts';
import { syncBeforeRun } from '../../sync/kinds.ts';

const { saltenv, pillarenv, pillar } = REQUEST;

export const check = defineFunction({
  summary:
    "Report every problem in the minion's config, schedule, mine functions, pillar and states, with file and line, without running any state. With `--local`, it also checks a master's config in the same folder. It exits with 1 if there is an error.",
  args: {
    mods: names
      .default([])
      .describe('The SLS files to check, such as `web,db`. Without any, it checks the highstate.'),
    saltenv,
    pillarenv,
    pillar,
    strict: flag
      .optional()
      .describe(
        'Count an unknown argument of a state as an error, not a warning. Without it, the setting `state_strict_args` applies.',
      ),
    run_commands: flag
      .default(false)
      .describe(
        'Let templates call functions that could change the host, such as `cmd.run`. Otherwise a file that calls one is listed as not checked.',
      ),
  },
  effect: 'reads-host',
  heavy: true,
  output: 'findings',
  async run({ run_commands, ...request }, context) {
    const { checkTree } = await import('../../engine/check/check.ts');
    await syncBeforeRun(context, request.saltenv);
    const isLocal = context.config.file_client === 'local';
    const report = await checkTree(
      { ...context, pillar: isLocal ? undefined : context.pillar },
      {
        ...request,
        allowed: ['pure', 'reads-host', ...(run_commands ? (['changes-host'] as const) : [])],
        advice: 'it could change this host, so pass run_commands=True if it does not',
      },
    );
    return new Outcome(reportAsValue(report), Number(report.errors.length > 0));
  },
});
