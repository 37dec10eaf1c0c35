import { messageOf } from '@brine/common/errors/error.ts';
import { SourceError } from '@brine/common/errors/source-error.ts';
import { readText } from '@brine/common/files/read-text.ts';
import { masked, secretsField } from '@brine/common/log/secrets.ts';
import { Compilation } from '@brine/common/pillar/compilation.ts';
import { resolveRequest } from '@brine/common/pillar/request.ts';
import { reactorFilesAt, type ReactorFile } from '@brine/common/trees/reactor-files.ts';
import { fileRoots } from '@brine/common/trees/roots.ts';
import type { Tree } from '@brine/common/trees/tree.ts';
import { deepCopy } from '@brine/common/values/copy.ts';
import type { Value } from '@brine/common/values/value.ts';
import type { MasterHost } from '@brine/minion/context/embed.ts';
import { renderSafely } from './event-text/render-safely.ts';
import { masterAsMinion } from './master-as-minion.ts';
import type { parseReactions } from './parse.ts';
import { queuedEvent, type QueuedEvent, type Rendering } from './work.ts';

async function renderFile(
  compilation: Compilation,
  tree: Tree,
  file: ReactorFile,
  { tag, data }: QueuedEvent,
): Promise<ReturnType<typeof parseReactions>> {
  compilation.entering(file.label);
  const scope = compilation.scope(tree, file.saltenv, [
    ['tag', tag],
    ['data', deepCopy(data)],
    ['sls', ''],
  ]);
  const reactions = await renderSafely({ ...file, text: readText(file.path) }, scope);
  // A killed command looks to its template like one that printed nothing.
  compilation.signal.throwIfAborted();
  return reactions;
}

/** Runs in a worker of the master's pool. A file that fails does not hold up the others. */
export async function renderReactions(input: Value, host: MasterHost): Promise<Rendering> {
  const event = queuedEvent.parse(input);
  const tree = fileRoots(host.config);
  const master = await masterAsMinion(host);
  const compilation = new Compilation(host, master, resolveRequest({}, host.config), {
    isMastersOwn: true,
  });
  const faults: string[] = [];
  const failed = (file: string) => (error: unknown) => {
    // A master that is stopping renders the event when it is back.
    host.signal?.throwIfAborted();
    faults.push(masked(`${error instanceof SourceError ? '' : `${file}: `}${messageOf(error)}`));
    return [];
  };
  const found: ReturnType<typeof parseReactions>[] = [];
  await compilation.limited(async () => {
    for (const address of event.files) {
      for (const file of await reactorFilesAt(address, tree).catch(failed(address)))
        found.push(await renderFile(compilation, tree, file, event).catch(failed(file.label)));
    }
  });
  const ordered = found
    .flat()
    .sort((a, b) => Number(a.order > b.order) - Number(a.order < b.order));
  const reactions = ordered.map(({ reaction }) => ({
    ...reaction,
    ...secretsField([
      reaction.call.args,
      reaction.call.kwargs,
      reaction.kind === 'local'
        ? [reaction.metadata ?? null, reaction.returnTo?.kwargs ?? null]
        : null,
    ]),
  }));
  return { reactions, faults };
}
