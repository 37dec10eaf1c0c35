import { logTo } from '../../log/log.ts';
import { someOf } from '../../text/some-of.ts';
import { repr } from '../../values/repr.ts';
import { Dict, type Value } from '../../values/value.ts';
import { Compilation, type PillarMinion, type PillarHost } from '../compilation.ts';
import { compileLayers, type Compiled } from '../compile.ts';
import type { CompileRequest } from '../request.ts';
import { changedGrains } from './changed-grains.ts';
import { gains, type TracedPillar } from './gain.ts';
import { Provenance } from './provenance.ts';
import type { Answers } from './replay.ts';

/** A minion reports these itself, so a compromised one can report any. */
export interface Claims {
  readonly grains: Dict;
  readonly request: CompileRequest;
}

/** One way in which a minion's report differs from what is approved for it. */
export type Difference =
  | { readonly kind: 'grain'; readonly name: Value }
  | { readonly kind: 'environment'; readonly name: 'saltenv' | 'pillarenv' };

export interface Guarded extends Compiled {
  /** Why the pillar is withheld, if it is. */
  readonly unapproved: readonly Difference[];
}

/** Finding the grain to blame costs a compile for each. Past this many, all are named. */
const MAX_TRIED_ALONE = 6;
/** Grains that Python pillar does sums with, and that no table of secrets is keyed by. */
const SIZES: readonly Value[] = ['num_cpus', 'num_gpus', 'mem_total', 'swap_total'];
const SILENT = logTo('silent', () => {});

/** `approved`, but for one difference. */
function withDifference(approved: Claims, reported: Claims, { kind, name }: Difference): Claims {
  if (kind === 'environment')
    return { ...approved, request: { ...approved.request, [name]: reported.request[name] } };
  const [grains, value] = [new Dict(approved.grains), reported.grains.get(name)];
  if (value === undefined) grains.delete(name);
  else grains.set(name, value);
  return { ...approved, grains };
}

function refusal(id: string, { request }: Claims, differences: readonly Difference[]): string {
  const names = differences.map(({ kind, name }) =>
    kind === 'grain' ? `grain ${repr(name)}` : `${name} ${repr(request[name])}`,
  );
  return `The minion's ${names.length > MAX_TRIED_ALONE ? someOf(names) : names.join(' and ')} would give it pillar that it has not been approved for. If that is right, run on the master: brine-run pillar.approve ${id}`;
}

/**
 * A minion's pillar, unless what it reports gains it text that what is approved does not get.
 * Unless the compile used something that differs, nothing more is compiled.
 */
export async function compileGuarded(
  host: PillarHost,
  id: string,
  reported: Claims,
  approved: Claims,
): Promise<Guarded> {
  const minionOf = ({ grains }: Claims): PillarMinion => ({ id, grains: () => grains });
  const resultOf = ({ faults }: Compilation, data: Dict): Guarded => ({
    data,
    errors: faults.map((fault) => fault.minion),
    unapproved: [],
  });
  const first = new Compilation(host, minionOf(reported), reported.request);
  const { data } = await compileLayers(first);
  const suspects: Difference[] = [
    ...changedGrains(reported.grains, approved.grains)
      .filter((name) => first.hasRead(name))
      .map((name) => ({ kind: 'grain', name }) as const),
    ...(['saltenv', 'pillarenv'] as const)
      .filter((name) => reported.request[name] !== approved.request[name])
      .map((name) => ({ kind: 'environment', name }) as const),
  ];
  if (suspects.length === 0) return resultOf(first, data);

  const answers: Answers = new Map();
  async function traced(claims: Claims): Promise<TracedPillar & { compilation: Compilation }> {
    const { observerFor } = await import('./observer.ts');
    const provenance = new Provenance();
    const compilation = new Compilation(
      { ...host, log: SILENT },
      minionOf(claims),
      claims.request,
      {
        observer: observerFor(provenance, answers),
        deadline: first.deadline,
      },
    );
    return { compilation, provenance, data: (await compileLayers(compilation)).data };
  }
  const [given, baseline] = [await traced(reported), await traced(approved)];
  if (baseline.compilation.stopped) {
    for (const fault of baseline.compilation.faults) first.fail(fault);
    return resultOf(first, new Dict());
  }
  const resized = suspects.filter(({ name }) => SIZES.includes(name));
  if (resized.length > 0 && given.provenance.pythonSums.size > 0) {
    const claims = resized.reduce((each, size) => withDifference(each, reported, size), approved);
    given.provenance.calculated((await traced(claims)).provenance.pythonSums);
  }
  if (!gains(given, baseline)) return resultOf(given.compilation, given.data);

  const enough: Difference[] = [];
  for (const suspect of suspects.length > 1 && suspects.length <= MAX_TRIED_ALONE ? suspects : []) {
    const alone = await traced(withDifference(approved, reported, suspect));
    if (gains(alone, baseline)) enough.push(suspect);
  }
  const unapproved = enough.length > 0 ? enough : suspects;
  return { data: new Dict(), errors: [refusal(id, reported, unapproved)], unapproved };
}
