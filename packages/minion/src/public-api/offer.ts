import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { unlessMissing } from '@brine/common/errors/error.ts';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { API } from './api.ts';

const API_KEY = 'brine.api';

/** Node finds `brine` above a folder of installed modules. It hands over this very process's classes. */
export async function offerApi(modules: string): Promise<void> {
  Reflect.set(globalThis, Symbol.for(API_KEY), API);
  const folder = join(modules, '..', '..', 'node_modules', 'brine');
  const files = {
    'package.json': JSON.stringify({ name: 'brine', exports: './index.mjs' }),
    'index.mjs': `export const { ${Object.keys(API).join(', ')} } = globalThis[Symbol.for('${API_KEY}')];\n`,
  };
  for (const [name, text] of Object.entries(files)) {
    if (unlessMissing(() => readFileSync(join(folder, name), 'utf8')) === text) continue;
    mkdirSync(folder, { recursive: true });
    await writeAtomic(join(folder, name), text);
  }
}
