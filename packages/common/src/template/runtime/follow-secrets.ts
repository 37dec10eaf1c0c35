import { keepSecretsMadeFrom } from '../../log/secrets.ts';
import type { Dict, Value } from '../../values/value.ts';
import type { Instrument } from './instrument.ts';
import { INTRINSICS } from './intrinsics.ts';

type Result = Value | Promise<Value>;

function followed(result: Result, input: Value, args: Value[] = [], kwargs?: Dict): Result {
  if (result instanceof Promise)
    return result.then((value) => followed(value, input, args, kwargs));
  keepSecretsMadeFrom(input, [...args, ...(kwargs?.values() ?? [])], result);
  return result;
}

/** Has what a template makes of a secret masked as the secret is. */
export const FOLLOW_SECRETS: Instrument = {
  intrinsics: {
    ...INTRINSICS,
    call: (callee, args, kwargs, ...place) =>
      followed(INTRINSICS.call(callee, args, kwargs, ...place), null, args, kwargs),
    callMethod: (target, name, args, kwargs, ...place) =>
      followed(INTRINSICS.callMethod(target, name, args, kwargs, ...place), target, args, kwargs),
    slice: (target, ...bounds) => followed(INTRINSICS.slice(target, ...bounds), target) as Value,
  },
  builtin:
    (plain) =>
    (input, args, kwargs, ...place) =>
      followed(plain(input, args, kwargs, ...place), input, args, kwargs),
};
