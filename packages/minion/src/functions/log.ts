import type { Log } from '@brine/common/log/log.ts';
import { str } from '@brine/common/values/repr.ts';
import { anyValue } from '@brine/common/values/schemas.ts';
import { defineFunction, type FunctionDefinition } from '../define/define-function.ts';

function atLevel(level: keyof Log): FunctionDefinition {
  return defineFunction({
    summary: `Writes a message to the log, at level ${level}.`,
    args: { message: anyValue },
    effect: 'pure',
    run({ message }, { log }) {
      log[level](str(message));
      return true;
    },
  });
}

export const debug = atLevel('debug');
export const info = atLevel('info');
export const warning = atLevel('warn');
export const error = atLevel('error');
export const critical = error;
export const exception = error;
