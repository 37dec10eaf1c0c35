import { Registry } from '@brine/common/registry/registry.ts';
import type { RunnerDefinition } from './define.ts';

export const builtInRunners = new Registry<RunnerDefinition>('runner', {
  audit: () => import('./audit.ts'),
  cache: () => import('./cache.ts'),
  config: () => import('./config.ts'),
  event: () => import('./event.ts'),
  jobs: () => import('./jobs.ts'),
  manage: () => import('./manage.ts'),
  match: () => import('./match.ts'),
  mine: () => import('./mine.ts'),
  pillar: () => import('./pillar/index.ts'),
  reactor: () => import('./reactor.ts'),
  returners: () => import('./returners.ts'),
  rollouts: () => import('./rollouts.ts'),
  salt: () => import('./salt.ts'),
  saltutil: () => import('./saltutil.ts'),
  sdb: () => import('./sdb.ts'),
  state: () => import('./state/index.ts'),
  store: () => import('./store/index.ts'),
  survey: () => import('./survey.ts'),
  test: () => import('./test.ts'),
  vault: () => import('./vault.ts'),
});

/** What Salt keeps apart from its runners. Here each is the runner `wheel.NAME`. */
export const wheelFunctions = new Registry<RunnerDefinition>('runner', {
  key: () => import('./wheel-key.ts'),
});
