import type { Value } from '../../values/value.ts';
import type { CompileObserver, PillarFunctions } from '../compilation.ts';
import { instrumentFor } from './instrument.ts';
import type { Provenance } from './provenance.ts';

/** The functions whose answer is made from their arguments alone. */
const CALCULATION =
  /^(hashutil\.(base64_(b64|encodestring|decodestring)|digest$|\w+_digest)|random\.(hash|seed|rand_int)|network\.(calc_net|convert_cidr|is_|reverse_ip|ip_in_subnet))/;

function observedFunctions(functions: PillarFunctions, provenance: Provenance): PillarFunctions {
  function answered<T extends Value | undefined>(value: T): T {
    if (value !== undefined) provenance.answered(value);
    return value;
  }
  const { runPython, externalPillar } = functions;
  return {
    ...functions,
    call(name, args, kwargs, from) {
      function observed(value: Value): Value {
        if (!CALCULATION.test(name)) return answered(value);
        provenance.computed([...args, ...kwargs.values()], value);
        return value;
      }
      const result = functions.call(name, args, kwargs, from);
      return result instanceof Promise ? result.then(observed) : observed(result);
    },
    runPython: runPython && ((source, variables) => runPython(source, variables).then(answered)),
    externalPillar:
      externalPillar && ((type, settings) => externalPillar(type, settings).then(answered)),
  };
}

/** Tells `provenance` of all that one compile does. */
export function observerFor(provenance: Provenance): CompileObserver {
  return {
    instrument: instrumentFor(provenance),
    onSource: (source) => provenance.read(source),
    onClaim: (value) => provenance.reported(value),
    functions: (plain) => observedFunctions(plain, provenance),
  };
}
