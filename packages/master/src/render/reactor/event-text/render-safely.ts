import type { Source } from '@brine/common/trees/source.ts';
import { SourceError } from '@brine/common/errors/source-error.ts';
import { render } from '@brine/common/render/render.ts';
import type { FunctionTable, Scope } from '@brine/common/template/scope.ts';
import { Dict } from '@brine/common/values/value.ts';
import { parseReactions } from '../parse.ts';
import type { Reaction } from '../work.ts';
import { EventTextInstrument } from './instrument.ts';
import { Restorer, RUNS_COMMANDS, THROUGH_JSON } from './restore.ts';
import { TaintTracker } from './taint-tracker.ts';

/** A command that the template itself runs is held to the same rule as a reaction's. */
function guarded(table: FunctionTable, tracker: TaintTracker): FunctionTable {
  return {
    ...table,
    call(fun, args, kwargs, from) {
      if (RUNS_COMMANDS.test(fun)) {
        new Restorer(tracker.placeholders, from, false).call({
          fun,
          args: args.map((one) => tracker.mask(one)),
          kwargs: new Dict(Array.from(kwargs, ([key, one]) => [key, tracker.mask(one)])),
        });
      }
      return table.call(fun, args, kwargs, from);
    },
  };
}

function restored(reaction: Reaction, tracker: TaintTracker): Reaction {
  const restorer = new Restorer(tracker.placeholders, {
    file: reaction.file,
    line: reaction.line,
  });
  const call = restorer.call(reaction.call);
  if (reaction.kind === 'runner') return { ...reaction, call };
  const { target: given, delimiter } = reaction.target;
  const target = restorer.value(given, 'target') as typeof given;
  const aim = {
    ...reaction.target,
    target,
    delimiter: delimiter && restorer.text(delimiter, 'data'),
  };
  const { returnTo: asked, metadata } = reaction;
  const returnTo = asked && {
    names: asked.names.map((name) => restorer.text(name, 'target')),
    config: asked.config && restorer.text(asked.config, 'target'),
    kwargs: asked.kwargs && (restorer.value(asked.kwargs, 'target') as Dict),
  };
  const labels = metadata && (restorer.value(metadata, 'payload') as Dict);
  return { ...reaction, call, target: aim, returnTo, metadata: labels };
}

/**
 * The reactions of a file, in which the event's text is data. `scope` has the event as `tag` and
 * `data`. The file is printed and parsed with placeholders, and the text is put in last.
 */
export async function renderSafely(
  source: Source,
  scope: Scope,
): Promise<ReturnType<typeof parseReactions>> {
  const tracker = new TaintTracker();
  const variables = new Map(scope.variables);
  for (const name of ['tag', 'data'])
    variables.set(name, tracker.track(variables.get(name) ?? null));
  const { placeholders } = tracker;
  try {
    const rendered = await render(source, {
      ...scope,
      variables,
      instrument: new EventTextInstrument(tracker),
      functions: async () => guarded(await scope.functions(), tracker),
    });
    const ids = rendered.value instanceof Dict ? [...rendered.value.keys()] : rendered.value;
    new Restorer(placeholders, { file: source.label }).value(ids, 'data');
    return parseReactions(rendered, source.label, scope.log).map(({ order, reaction }) => ({
      order,
      reaction: restored(reaction, tracker),
    }));
  } catch (error) {
    // A placeholder stood where the file needs a reaction, a setting or a key.
    const [found] = error instanceof SourceError ? placeholders.within(error.message) : [];
    if (!found || !(error instanceof SourceError)) throw error;
    const reason = placeholders.replace(error.reason, () => "<the event's text>");
    throw new SourceError(
      `${reason}; an event gives only values: ${THROUGH_JSON}`,
      found.piece.place ?? { file: source.label },
    );
  }
}
