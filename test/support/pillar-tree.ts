import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { loadMasterConfig } from '../../packages/common/src/config/master.ts';
import { logTo } from '../../packages/common/src/log/log.ts';

export const NO_ENVIRONMENTS = { saltenv: null, pillarenv: null, override: null };

/**
 * A master's config and files in a scratch folder, which `@ROOT@` stands for. `pillar/` is the
 * `base` environment. A file that is not text is written as JSON.
 */
export function pillarTree(files: Record<string, unknown>, settings: object = {}) {
  const root = mkdtempSync(join(tmpdir(), 'brine-pillar-'));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const master = { root_dir: root, pillar_roots: { base: ['@ROOT@/pillar'] }, ...settings };
  for (const [name, content] of Object.entries({ 'etc/master': master, ...files })) {
    const text = typeof content === 'string' ? content : JSON.stringify(content);
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text.replaceAll('@ROOT@', root));
  }
  const logged: string[] = [];
  const log = logTo('warn', (_, message) => logged.push(message));
  return { root, loaded: loadMasterConfig(join(root, 'etc')), log, logged };
}
