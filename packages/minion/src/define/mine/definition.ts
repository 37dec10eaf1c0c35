import { warnOnce, type Log } from '@brine/common/log/log.ts';
import { targetArgument } from '@brine/common/mine/question.ts';
import { mineName, type MineEntry } from '@brine/common/protocol/mine.ts';
import { str } from '@brine/common/values/repr.ts';
import { parseAs } from '@brine/common/values/schemas.ts';
import { Dict, truthy, type Value } from '@brine/common/values/value.ts';
import { splitArguments } from '../split-arguments.ts';

/** How one entry of the mine is made, and who may read it. */
export interface Definition extends Pick<MineEntry, 'name' | 'allow'> {
  /** The function, when the name is only an alias. */
  readonly aliased: string | undefined;
  readonly args: Value[];
  readonly kwargs: Dict;
}

export function definitionOf(name: string, args: Value[], given: Dict): Definition {
  const kwargs = new Dict(given);
  const [fun, target, type] = ['mine_function', 'allow_tgt', 'allow_tgt_type'].map((key) => {
    const value = kwargs.get(key) ?? null;
    kwargs.delete(key);
    return truthy(value) ? value : undefined;
  });
  return {
    name: parseAs(name, mineName, name),
    aliased: fun === undefined ? undefined : str(fun),
    args,
    kwargs,
    allow:
      target === undefined
        ? null
        : {
            target: parseAs(`${name}: allow_tgt`, targetArgument, target),
            type: str(type ?? 'glob'),
          },
  };
}

/** An item of `mine_functions`: keywords, or a list of arguments in which mappings hold keywords. */
export function writtenDefinition(key: Value, written: Value, log: Log): Definition {
  const name = str(key);
  const holdsArguments = written instanceof Dict || Array.isArray(written);
  if (!holdsArguments && truthy(written) && written !== true)
    warnOnce(log, `mine_functions: ${name}: a lone value is ignored; write arguments as a list`);
  const { args, kwargs } = splitArguments(holdsArguments ? written : null);
  return definitionOf(name, args, kwargs);
}
