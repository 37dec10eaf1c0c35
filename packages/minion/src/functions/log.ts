import type { Level } from '@brine/common/log/log.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { str } from '@brine/common/values/repr.ts';
import { anyValue } from '@brine/common/values/schemas.ts';
import { defineFunction, type FunctionDefinition } from '../define/define-function.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Write a message to the log, mostly to debug a template.',
  example: `
brine-call log.warning 'The backup disk is missing'`,
};

function atLevel(level: Exclude<Level, 'silent'>): FunctionDefinition {
  return defineFunction({
    summary: `Write a message to the log at the level ${level === 'warn' ? 'warning' : level}, and return True.`,
    args: {
      message: anyValue.describe(
        'What to write. A value that is not text is written as a template would print it.',
      ),
    },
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
