import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { defineFunction } from '../define/define-function.ts';
import { tryProgram } from '../host/program.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Ask the installed nginx for its version.',
  example: "brine '*' nginx.version",
};

export const version = defineFunction({
  summary: 'The version of the installed nginx.',
  args: {},
  effect: 'reads-host',
  run: async (_, context) =>
    (await tryProgram(context, ['nginx', '-v'])).stderr.replace(/^.*\/|\n.*/g, ''),
});
