import type { Value } from '../../values/value.ts';
import type { CompileObserver, PillarFunctions } from '../compilation.ts';
import { instrumentFor } from './instrument.ts';
import type { Provenance } from './provenance.ts';
import { Replay, type Answers } from './replay.ts';

function observedFunctions(
  functions: PillarFunctions,
  provenance: Provenance,
  replay: Replay,
): PillarFunctions {
  function answered<T extends Value | undefined>(value: T): T {
    if (value !== undefined) provenance.answered(value);
    return value;
  }
  const { runPython, externalPillar } = functions;
  return {
    ...functions,
    call(name, args, kwargs, from) {
      const { calculation, unsteady } = functions.traitsOf?.(name) ?? {};
      function observed(value: Value): Value {
        if (!calculation) return answered(value);
        provenance.computed([...args, ...kwargs.values()], value);
        return value;
      }
      const ask = (): Value | Promise<Value> => functions.call(name, args, kwargs, from);
      // A command that is a template reads the grains.
      const repeats = unsteady && !kwargs.has('template') && !args.includes('jinja');
      const result = repeats ? replay.answer(name, [args, kwargs], ask) : ask();
      return result instanceof Promise ? result.then(observed) : observed(result);
    },
    runPython:
      runPython &&
      (async (source, variables) => {
        const value = await runPython(source, variables);
        provenance.ranPython(source, value);
        return value;
      }),
    externalPillar:
      externalPillar && ((type, settings) => externalPillar(type, settings).then(answered)),
  };
}

/** Tells `provenance` of all that one compile does. It shares `answers` with those that it is compared to. */
export function observerFor(provenance: Provenance, answers: Answers): CompileObserver {
  const replay = new Replay(answers);
  return {
    instrument: instrumentFor(provenance, replay),
    onSource: (source) => provenance.read(source),
    onClaim: (value) => provenance.reported(value),
    functions: (plain) => observedFunctions(plain, provenance, replay),
    repeated: async (command, run) => replay.answer('ext_pillar', command, run),
  };
}
