// Writes docs/reference/ from the declarations and the config's schemas, and lists what they leave
// undocumented. With --check it writes nothing, and also fails if a page is stale.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { unlessMissing } from '@brine/common/errors/error.ts';
import { configPage } from './config-page.ts';
import { faultsOf } from './faults.ts';
import { KINDS, modulesOf, type Kind } from './kinds.ts';
import { indexPage, modulePage } from './module-pages.ts';

const FOLDER = 'docs/reference';

function stalePages(pages: ReadonlyMap<string, string>): string[] {
  const written = readdirSync(FOLDER, { recursive: true, encoding: 'utf8' });
  const names = new Set([...pages.keys(), ...written.filter((name) => name.endsWith('.md'))]);
  const read = (name: string): string | undefined =>
    unlessMissing(() => readFileSync(`${FOLDER}/${name}`, 'utf8'));
  return [...names].filter((name) => read(name) !== pages.get(name));
}

async function main(): Promise<void> {
  const pages = new Map([
    ['master-config.md', configPage('master')],
    ['minion-config.md', configPage('minion')],
  ]);
  const faults: string[] = [];
  for (const kind of Object.keys(KINDS) as Kind[]) {
    const modules = await modulesOf(kind);
    pages.set(`${kind}.md`, indexPage(kind, modules));
    for (const module of modules) pages.set(`${kind}/${module.name}.md`, modulePage(module));
    faults.push(...modules.flatMap(faultsOf));
  }
  for (const name of stalePages(pages)) {
    const [path, text] = [`${FOLDER}/${name}`, pages.get(name)];
    if (process.argv.includes('--check')) faults.push(`${path} is stale: run 'npm run reference'`);
    else if (text === undefined) rmSync(path);
    else {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text);
    }
  }
  for (const fault of faults) console.error(fault);
  process.exitCode = Number(faults.length > 0);
}

void main();
