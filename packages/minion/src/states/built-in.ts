import type { StateDefinition } from '../api/define-state.ts';
import { Registry } from '../api/registry.ts';

export const builtInStates = new Registry<StateDefinition>('state', {
  archive: () => import('./archive.ts'),
  cmd: () => import('./cmd.ts'),
  cron: () => import('./cron.ts'),
  environ: () => import('./environ.ts'),
  file: () => import('./file.ts'),
  git: () => import('./git.ts'),
  grains: () => import('./grains.ts'),
  group: () => import('./group.ts'),
  host: () => import('./host.ts'),
  ini: () => import('./ini.ts'),
  module: () => import('./module.ts'),
  ssh_auth: () => import('./ssh_auth.ts'),
  test: () => import('./test.ts'),
  user: () => import('./user.ts'),
});
