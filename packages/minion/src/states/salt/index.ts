import type { ModuleDoc } from '@brine/common/registry/registry.ts';

export { callFunction as function } from './function.ts';
export { parallel_runners, runner, wheel } from './runners.ts';
export { state } from './state.ts';
export { wait_for_event } from './wait.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    'The steps of an orchestration, which the master runs with `brine-run state.orchestrate`. They send jobs to minions, call runners and wait for events.',
  example: `
database:
  salt.state:
    - tgt: db*
    - sls: app.schema

web:
  salt.state:
    - tgt: web*
    - highstate: True
    - batch: 25%
    - require:
        - salt: database`,
  guide: 'orchestration.md',
  differences: [
    'On a minion, with or without a master, these states fail and point to `brine-run state.orchestrate`. In Salt some of them work there.',
    "A step's comment lists minions in sorted order. Salt has no fixed order.",
  ],
};
