import { Registry } from '@brine/common/api/registry.ts';
import type { RunnerDefinition } from './define.ts';

export const builtInRunners = new Registry<RunnerDefinition>('runner', {
  jobs: () => import('./jobs.ts'),
  manage: () => import('./manage.ts'),
  pillar: () => import('./pillar.ts'),
  state: () => import('./state.ts'),
});
