import type { Scope } from '../../packages/common/src/template/scope.ts';
import { Dict } from '../../packages/common/src/values/value.ts';

const ignore = (): void => undefined;

/** A scope with Salt's default settings, and no files, variables or functions but those given. */
export function templateScope(given: Partial<Scope> = {}): Scope {
  return {
    settings: {
      renderer: 'jinja|yaml',
      jinja_env: new Dict(),
      jinja_sls_env: new Dict(),
      jinja_trim_blocks: false,
      jinja_lstrip_blocks: false,
      allow_undefined: false,
      gpg_keydir: '',
    },
    tree: {
      environments: async () => ['base'],
      find: async () => undefined,
      list: async () => ({ files: [], folders: [], links: new Map() }),
    },
    saltenv: 'base',
    variables: new Map(),
    lazy: new Map(),
    functions: async () => ({ names: () => [], has: () => false, call: () => null }),
    log: { debug: ignore, info: ignore, warn: ignore, error: ignore },
    ...given,
  };
}
