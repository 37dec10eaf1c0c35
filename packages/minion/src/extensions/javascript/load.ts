import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf } from '@brine/common/errors/error.ts';
import { SourceError, type Place } from '@brine/common/errors/source-error.ts';
import { importModule } from '@brine/common/files/import-module.ts';
import { OWN_NODE, runProcess } from '@brine/common/process/run.ts';
import { offerApi } from '../../public-api/offer.ts';
import { placeInTree, type Extension } from '../../sync/installed.ts';

export type ModuleFile = Pick<Extension, 'path' | 'label'>;

/** The first line of an installed module that a stack trace names. */
function placeIn(trace: string): Place | undefined {
  for (const [, path = '', line] of trace.matchAll(/(\/extensions\/.*?\.mjs):(\d+)/g)) {
    const place = placeInTree(path, Number(line));
    if (place) return place;
  }
  return undefined;
}

const placeOf = (error: unknown): Place | undefined =>
  error instanceof Error ? placeIn(error.stack ?? '') : undefined;

/** Node's syntax errors name no file, so it is asked to check the module and what it may import. */
async function findSyntaxError({ path }: ModuleFile): Promise<Place | undefined> {
  const folder = dirname(path);
  const others = readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.mjs'))
    .map((name) => join(folder, name));
  for (const file of new Set([path, ...others])) {
    const { code, stderr } = await runProcess([OWN_NODE, '--check', file]);
    if (code !== 0) return placeIn(stderr.toString());
  }
  return undefined;
}

/** What an error says, without the paths of the cache. */
function reasonOf(error: unknown): string {
  return messageOf(error).replaceAll(/\/[^\s'"]*\.mjs/g, (path) => placeInTree(path)?.file ?? path);
}

export async function loadExports(file: ModuleFile): Promise<Readonly<Record<string, unknown>>> {
  await offerApi(dirname(file.path));
  try {
    return await importModule(file.path);
  } catch (error) {
    const place =
      placeOf(error) ?? (error instanceof SyntaxError ? await findSyntaxError(file) : undefined);
    throw new SourceError(reasonOf(error), place ?? { file: file.label });
  }
}

/** Runs a module's code. Whatever it throws is a fault at a line of that module. */
export async function within<T>(file: ModuleFile, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof SourceError) throw error;
    throw new SourceError(reasonOf(error), placeOf(error) ?? { file: file.label });
  }
}
