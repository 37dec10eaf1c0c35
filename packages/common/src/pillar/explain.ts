import { formatPlace } from '../errors/source-error.ts';
import { equals } from '../values/compare.ts';
import { str } from '../values/repr.ts';
import { dict, type Dict, type Value } from '../values/value.ts';
import { compileLayers } from './compile.ts';
import { Compilation, type PillarMinion, type PillarHost } from './compilation.ts';
import { withErrors, type Audience } from './fault.ts';
import type { CompileRequest } from './request.ts';
import { nameOf, Trace, type Loss, type Step } from './trace.ts';

export interface Question {
  readonly key: string;
  readonly delimiter: string;
  readonly audience: Audience;
}

const WITHHELD = 'Values that are not in the final pillar are shown by brine-run pillar.explain.';

const sourceOf = ({ from }: Loss): string | undefined => from && nameOf(from);

function describe({ origin, place }: Step, value: Value | undefined, overrode: Value[]): Dict {
  const { entry, includedBy } = origin;
  return dict({
    saltenv: entry?.saltenv,
    [origin.kind]: origin.name,
    file: place?.file,
    line: place?.line,
    target: entry?.target,
    top_file: entry && formatPlace(entry.place),
    included_by: includedBy && formatPlace(includedBy),
    strategy: origin.strategy,
    value,
    overrode: overrode.length > 0 ? overrode : undefined,
  });
}

function forOperator(step: Step, { key, delimiter }: Question): Dict {
  const losses = step.overrode.map((loss) =>
    dict({
      key: [key, ...loss.path.map(str)].join(delimiter),
      value: loss.value,
      source: sourceOf(loss),
    }),
  );
  return describe(step, step.value, losses);
}

/** Whether everything in `part` is in `whole` too. */
function survives(part: Value | undefined, whole: Value | undefined): boolean {
  if (part === undefined || whole === undefined) return false;
  if (part instanceof Map && whole instanceof Map) {
    return [...part].every(([key, item]) => survives(item, whole.get(key)));
  }
  return equals(part, whole);
}

/** Hides overridden values from a minion, as they may be other minions' secrets. */
function forMinion(step: Step, final: Value | undefined): Dict {
  const sources = Array.from(new Set(step.overrode.map(sourceOf)), (source) => dict({ source }));
  return describe(step, survives(step.value, final) ? step.value : undefined, sources);
}

/** A key's value, and every source that set or removed it, in the order that they merged. */
export async function explainPillar(
  host: PillarHost,
  minion: PillarMinion,
  request: CompileRequest,
  question: Question,
): Promise<Dict> {
  const { key, delimiter, audience } = question;
  const trace = new Trace(key.split(delimiter));
  const compilation = new Compilation(host, minion, request, { trace });
  const { data, steps } = await compileLayers(compilation);
  const value = trace.valueIn(data);
  const involved = steps.filter((step) => step.value !== undefined || step.overrode.length > 0);
  const withholds = audience === 'minion' && involved.some((step) => !survives(step.value, value));
  const answer = dict({
    key,
    found: value !== undefined,
    value,
    saltenv: request.saltenv,
    pillarenv: request.pillarenv,
    sources: involved.map((step) =>
      audience === 'minion' ? forMinion(step, value) : forOperator(step, question),
    ),
    withheld: withholds ? WITHHELD : undefined,
  });
  return withErrors(
    answer,
    compilation.faults.map((fault) => fault[audience]),
  );
}
