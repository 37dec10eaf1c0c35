import { posix } from 'node:path';
import type { Source } from '../trees/source.ts';
import type { Value } from '../values/value.ts';

/** The folder of a name in a tree; empty at the root. */
export function folderOf(name: string): string {
  return name.slice(0, Math.max(0, name.lastIndexOf('/')));
}

/** The variables that an import without context gets anew. */
export function fileVariables(name: string, folder = folderOf(name)): Map<string, Value> {
  return new Map<string, Value>()
    .set('tplfile', name)
    .set('tpldir', folder || '.')
    .set('tpldot', folder.replaceAll('/', '.'));
}

/** The `tpl*` and `sls*` variables of a top template. `sls` itself is set only when given. */
export function pathVariables(source: Source, sls?: string): Map<string, Value> {
  const name = source.name ?? posix.basename(source.path ?? '');
  const folder = folderOf(name);
  const variables = name === '' ? new Map<string, Value>() : fileVariables(name);
  if (source.path !== undefined) variables.set('tplpath', source.path);
  if (sls !== undefined) variables.set('sls', sls);
  return variables
    .set('slspath', folder)
    .set('sls_path', folder.replaceAll('/', '_'))
    .set('slsdotpath', folder.replaceAll('/', '.'))
    .set('slscolonpath', folder.replaceAll('/', ':'));
}
